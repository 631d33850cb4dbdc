//! Values into and out of Lua.

use std::cell::Cell;

use mlua::{Lua, Table};

use crate::base::error::OperatorError;
use crate::base::limits;
use crate::base::shortfall::Shortfall;
use crate::data::value::{Row, Value};

/// Lua 5.1 has only doubles, so a large integer is rounded.
pub(super) fn to_lua(lua: &Lua, value: &Value) -> mlua::Result<mlua::Value> {
    Ok(match value {
        Value::Nil => mlua::Nil,
        Value::Bool(flag) => mlua::Value::Boolean(*flag),
        Value::Int(int) => mlua::Value::Number(*int as f64),
        Value::Float(float) => mlua::Value::Number(*float),
        Value::Str(text) => mlua::Value::String(lua.create_string(&**text)?),
        Value::List(list) => {
            let table = lua.create_table()?;
            (1..).zip(list.iter()).try_for_each(|(index, value)| table.raw_set(index, to_lua(lua, value)?))?;
            mlua::Value::Table(table)
        }
        Value::Map(map) => {
            let table = lua.create_table()?;
            map.iter().try_for_each(|(key, value)| table.raw_set(key.as_str(), to_lua(lua, value)?))?;
            mlua::Value::Table(table)
        }
    })
}

/// Reads what a script returns. A table can hold itself, or one large string many times, so there is a budget.
pub(super) struct Reader {
    pub bytes_left: Cell<usize>,
}

impl Reader {
    pub fn read(&self, value: mlua::Value, depth: usize) -> Result<Value, OperatorError> {
        self.charge(size_of::<Value>(), depth)?;
        match value {
            mlua::Value::Nil => Ok(Value::Nil),
            mlua::Value::Boolean(flag) => Ok(flag.into()),
            mlua::Value::Integer(int) => Ok(Value::Float(int as f64)),
            mlua::Value::Number(float) => Ok(float.into()),
            mlua::Value::String(text) => Ok(self.string(&text)?.into()),
            mlua::Value::Table(table) => self.table(&table, depth + 1),
            other => Err(OperatorError::unspecified(format!("a {} cannot be a field's value", other.type_name()))),
        }
    }

    fn string(&self, text: &mlua::String) -> Result<String, OperatorError> {
        self.charge(text.as_bytes().len(), 0)?;
        Ok(text.to_string_lossy())
    }

    /// A table is a list if it is empty or has all keys from 1 to its length, and otherwise a map.
    fn table(&self, table: &Table, depth: usize) -> Result<Value, OperatorError> {
        let elements = table.sequence_values::<mlua::Value>().map(|element| self.read(element.map_err(broken)?, depth));
        let list = elements.collect::<Result<Vec<_>, _>>()?;
        if !list.is_empty() && list.len() == table.raw_len() {
            return Ok(list.into());
        }
        let mut map = Row::new();
        for entry in table.pairs::<mlua::Value, mlua::Value>() {
            match entry.map_err(broken)? {
                (mlua::Value::String(key), value) => map.insert(self.string(&key)?, self.read(value, depth)?),
                (key, _) => {
                    let kind = if key.is_integer() { "number" } else { key.type_name() };
                    return Err(format!("lua: table has non-string key of type \"{kind}\"").into());
                }
            };
        }
        Ok(if map.is_empty() { list.into() } else { map.into() })
    }

    fn charge(&self, bytes: usize, depth: usize) -> Result<(), OperatorError> {
        if depth > limits::VALUE_DEPTH {
            return Err(OperatorError::unspecified(format!("a table nests over the limit of {}", limits::VALUE_DEPTH)));
        }
        let left = self.bytes_left.get().checked_sub(bytes);
        self.bytes_left.set(left.ok_or_else(|| Shortfall::Limit("the results are over the memory limit".into()))?);
        Ok(())
    }
}

fn broken(error: mlua::Error) -> OperatorError {
    OperatorError::unspecified(error.to_string())
}
