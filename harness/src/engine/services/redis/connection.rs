//! A connection to a real Redis, for the harness and for the reference when it is deployed.

use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pine_reference::Value;
use pine_reference::redis::{DataType, Entry, Redis};
use redis::{FromRedisValue, IntoConnectionInfo, Pipeline, RedisConnectionInfo};

/// For a connection that has no `read_timeout_ms`.
const TIMEOUT: Duration = Duration::from_secs(10);

/// It connects when it is first used, and again after a failure.
pub(super) struct Connection {
    client: Result<redis::Client, String>,
    read_timeout: Duration,
    open: Mutex<Option<redis::Connection>>,
}

impl Connection {
    /// `params` are those of a `redis_connection` resource.
    pub fn new(params: &Value, allowed_hosts: &[String]) -> Self {
        let address = params.get("addr").as_str().unwrap_or_default();
        let client = || {
            let (host, port) = address.rsplit_once(':').ok_or("addr must be HOST:PORT")?;
            if !allowed_hosts.iter().any(|allowed| allowed == host || allowed == address) {
                return Err(format!("the reference engine is not allowed to contact {address:?}").into());
            }
            let mut settings = RedisConnectionInfo::default().set_db(params.get("db").as_i64().unwrap_or(0));
            if let Some(password) = params.get("password").as_str().filter(|password| !password.is_empty()) {
                settings = settings.set_password(password);
            }
            let place = (host, port.parse::<u16>()?).into_connection_info()?;
            Ok::<_, Box<dyn std::error::Error>>(redis::Client::open(place.set_redis_settings(settings))?)
        };
        let millis = params.get("read_timeout_ms").as_i64().filter(|&millis| millis > 0);
        let read_timeout = millis.map_or(TIMEOUT, |millis| Duration::from_millis(millis.unsigned_abs()));
        Self { client: client().map_err(|cause| cause.to_string()), read_timeout, open: Mutex::default() }
    }

    /// The commands must do no harm if they run twice.
    pub fn query<T: FromRedisValue>(&self, commands: &Pipeline) -> Result<T, String> {
        let (client, mut open) = (self.client.as_ref()?, self.open.lock().unwrap_or_else(PoisonError::into_inner));
        let connect = || {
            let connection = client.get_connection_with_timeout(TIMEOUT)?;
            connection.set_read_timeout(Some(self.read_timeout))?;
            connection.set_write_timeout(Some(TIMEOUT))?;
            Ok::<_, redis::RedisError>(connection)
        };
        // A connection is not kept after a failure, since a late reply would pass for the next one (REDIS-21).
        let mut query = || {
            let mut connection = open.take().map_or_else(connect, Ok)?;
            let reply = commands.query(&mut connection)?;
            *open = Some(connection);
            Ok::<_, redis::RedisError>(reply)
        };
        // Redis may have closed the connection while it lay idle.
        let reply = query().or_else(|cause| if cause.is_connection_dropped() { query() } else { Err(cause) });
        reply.map_err(|cause| cause.to_string())
    }
}

impl Redis for Connection {
    fn read(&self, key: &str, data_type: DataType) -> Result<Vec<String>, String> {
        let mut command = redis::pipe();
        match data_type {
            DataType::String => command.get(key),
            DataType::List => command.lrange(key, 0, -1),
            DataType::Set => command.smembers(key),
        };
        let values = match self.query::<(redis::Value,)>(&command)?.0 {
            redis::Value::Array(values) => values,
            redis::Value::Nil => Vec::new(),
            value => vec![value],
        };
        let text = |value| match value {
            redis::Value::BulkString(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
            other => Err(format!("Redis answered {other:?}")),
        };
        values.into_iter().map(text).collect()
    }

    fn write(&self, key: &str, entry: Entry) -> Result<(), String> {
        let mut commands = redis::pipe();
        commands.atomic().del(key);
        match entry.data_type {
            DataType::String => commands.set(key, entry.values.concat()),
            DataType::List => commands.rpush(key, &entry.values),
            DataType::Set => commands.sadd(key, &entry.values),
        };
        if let Some(seconds) = entry.ttl_seconds {
            commands.cmd("EXPIRE").arg(key).arg(seconds);
        }
        self.query(&commands)
    }

    fn close(&self) {
        *self.open.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}
