//! The built-in names of each language, for editor completion.

use super::dialect::Dialect;

pub fn list_builtin_variables(dialect: Dialect) -> Vec<&'static str> {
    if let Some(host) = dialect.find_host() {
        (host.list_variable_names)()
    } else {
        dialect.rules().vocabulary.list_variables(dialect)
    }
}

pub fn list_builtin_functions(dialect: Dialect) -> Vec<&'static str> {
    dialect.rules().vocabulary.list_functions(dialect)
}

pub fn list_builtin_types(dialect: Dialect) -> Vec<&'static str> {
    dialect.rules().vocabulary.list_types(dialect)
}
