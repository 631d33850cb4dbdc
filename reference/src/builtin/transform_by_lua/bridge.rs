//! Values into and out of Lua.

use mlua::{Lua, Table};

use crate::base::budget::{Budget, Lease};
use crate::base::limits::{self, Limit};
use crate::base::operator_error::OperatorError;
use crate::base::shortfall::Shortfall;
use crate::data::size;
use crate::data::value::{Row, Value};

/// A new copy of a value. Lua 5.1 has only doubles, so a large integer is rounded (LUA-9).
pub fn to_lua(lua: &Lua, value: &Value) -> mlua::Result<mlua::Value> {
    Ok(match value {
        Value::Nil => mlua::Nil,
        Value::Bool(flag) => mlua::Value::Boolean(*flag),
        Value::Int(int) => mlua::Value::Number(*int as f64),
        Value::Float(float) => mlua::Value::Number(*float),
        Value::Str(text) => mlua::Value::String(lua.create_string(&**text)?),
        Value::List(list) => {
            let table = lua.create_table()?;
            for (index, element) in list.iter().enumerate() {
                table.raw_set(index + 1, to_lua(lua, element)?)?;
            }
            mlua::Value::Table(table)
        }
        Value::Map(map) => {
            let table = lua.create_table()?;
            for (key, entry) in map.iter() {
                table.raw_set(key.as_str(), to_lua(lua, entry)?)?;
            }
            mlua::Value::Table(table)
        }
    })
}

/// Copies what one call returned (LUA-11). A small table can hold one large thing many times, so the copy is counted.
pub struct Reader {
    max_bytes: usize,
    memory: Lease,
    /// The tables that are being read, outermost first.
    open_tables: Vec<Table>,
    /// Whether it has read something that the specification does not say how to read.
    pub has_guessed: bool,
}

impl Reader {
    pub fn new(max_bytes: usize, budget: &Budget) -> Self {
        Self { max_bytes, memory: budget.memory.empty_lease(), open_tables: Vec::new(), has_guessed: false }
    }

    pub fn read(&mut self, value: mlua::Value) -> Result<Value, OperatorError> {
        self.count(size::VALUE)?;
        match value {
            mlua::Value::Nil => Ok(Value::Nil),
            mlua::Value::Boolean(flag) => Ok(Value::Bool(flag)),
            mlua::Value::Integer(int) => Ok(Value::Float(int as f64)),
            mlua::Value::Number(float) => Ok(Value::Float(float)),
            mlua::Value::String(text) => Ok(self.string(&text)?.into()),
            mlua::Value::Table(table) => self.table(&table),
            other => Err(Shortfall::Unspecified(format!("a {} cannot be a field's value", other.type_name())).into()),
        }
    }

    fn string(&mut self, text: &mlua::String) -> Result<String, OperatorError> {
        self.count(size::ALLOCATION + text.as_bytes().len())?;
        self.has_guessed |= text.to_str().is_err();
        Ok(text.to_string_lossy())
    }

    fn table(&mut self, table: &Table) -> Result<Value, OperatorError> {
        if self.open_tables.contains(table) {
            return Err(OperatorError::unspecified("a table holds itself")); // LUA-15
        }
        self.open_tables.push(table.clone());
        Limit::check(self.open_tables.len(), limits::VALUE_DEPTH, "levels in a value")?;
        let value = self.list_or_map(table)?;
        self.open_tables.pop();
        Ok(value)
    }

    /// A table is a list if it is empty or has all keys from 1 to its length, and otherwise a map.
    fn list_or_map(&mut self, table: &Table) -> Result<Value, OperatorError> {
        self.count(size::ALLOCATION)?;
        let mut list = Vec::new();
        for element in table.sequence_values::<mlua::Value>() {
            list.push(self.read(element.map_err(unreadable)?)?);
        }
        if !list.is_empty() && list.len() == table.raw_len() {
            self.has_guessed |= table.pairs::<mlua::Value, mlua::Value>().count() > list.len();
            return Ok(list.into());
        }

        let mut map = Row::new();
        for entry in table.pairs::<mlua::Value, mlua::Value>() {
            let (key, value) = entry.map_err(unreadable)?;
            let mlua::Value::String(key) = key else {
                self.has_guessed |= key.as_integer().is_some_and(|index| index > 0);
                let kind = if key.is_integer() { "number" } else { key.type_name() };
                return Err(format!("lua: table has non-string key of type \"{kind}\"").into()); // LUA-16, LUA-17
            };
            self.count(if map.is_empty() { size::ROW + size::FIELD } else { size::FIELD })?;
            map.insert(self.string(&key)?, self.read(value)?);
        }
        Ok(if map.is_empty() { list.into() } else { map.into() })
    }

    fn count(&mut self, bytes: usize) -> Result<(), Limit> {
        self.memory.grow(bytes)?;
        Limit::check(self.memory.amount(), self.max_bytes, "bytes that one call returns")
    }
}

/// Reading a table runs no script, so only the VM's memory can fail.
fn unreadable(error: mlua::Error) -> OperatorError {
    Shortfall::Limit(error.to_string()).into()
}
