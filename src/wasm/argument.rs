//! Converts JavaScript arguments to Rust values, and rejects unknown fields.
//!
//! `serde_wasm_bindgen` reads only the fields that a struct declares, so neither `deny_unknown_fields` nor
//! `serde_ignored` can see a misspelt one. This deserializer traverses objects and arrays, and delegates the leaves.

use std::fmt;

use js_sys::{Array, Object, Reflect};
use serde::de::{self, DeserializeOwned, DeserializeSeed, Error as _, IntoDeserializer, Visitor};
use tsify::{Ts, Tsify};
use wasm_bindgen::prelude::*;

/// Deserializes `value`. `name` is the parameter's name in error messages.
pub fn read_argument<T: Tsify<JsType: Clone> + DeserializeOwned>(name: &str, value: &Ts<T>) -> Result<T, JsError> {
    T::deserialize(Value(value.js_value()))
        .map_err(|ArgumentError { path, message }| JsError::new(&format!("Invalid `{name}{path}`: {message}.")))
}

/// Like `read_argument`, but returns the default for an omitted argument.
pub fn read_optional_argument<T>(name: &str, value: Option<Ts<T>>) -> Result<T, JsError>
where
    T: Tsify<JsType: Clone> + DeserializeOwned + Default,
{
    value.map_or_else(|| Ok(T::default()), |value| read_argument(name, &value))
}

#[derive(Debug)]
struct ArgumentError {
    /// The path from the argument to the invalid value, such as `.hlsl.constants[0]`.
    path: String,
    message: String,
}

impl ArgumentError {
    fn prepend_path(self, segment: fmt::Arguments) -> Self {
        Self { path: format!("{segment}{}", self.path), ..self }
    }
}

impl fmt::Display for ArgumentError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for ArgumentError {}

impl de::Error for ArgumentError {
    fn custom<T: fmt::Display>(message: T) -> Self {
        Self { path: String::new(), message: message.to_string() }
    }
}

impl From<serde_wasm_bindgen::Error> for ArgumentError {
    fn from(error: serde_wasm_bindgen::Error) -> Self {
        Self::custom(String::from(JsValue::from(error).unchecked_into::<js_sys::Error>().message()))
    }
}

struct Value(JsValue);

impl Value {
    fn check_type(&self, is_valid: bool, expected: &str) -> Result<(), ArgumentError> {
        if is_valid {
            return Ok(());
        }
        let actual = if self.0.is_null() { "null".into() } else { self.0.js_typeof().as_string().unwrap_or_default() };
        Err(ArgumentError::custom(format_args!("expected {expected}, but the type is {actual}")))
    }

    fn into_leaf(self) -> serde_wasm_bindgen::Deserializer {
        self.0.into()
    }

    /// A field whose value is `undefined` counts as omitted.
    fn into_fields(self, names: &'static [&'static str]) -> Result<Fields, ArgumentError> {
        self.check_type(self.0.is_object(), "an object")?;
        let get_field = |key: &JsValue| Reflect::get(&self.0, key).ok().filter(|value| !value.is_undefined());
        for key in Object::keys(self.0.unchecked_ref::<Object>()).iter().filter(|key| get_field(key).is_some()) {
            let name = key.as_string().unwrap_or_default();
            if !names.contains(&name.as_str()) {
                return Err(ArgumentError::unknown_field(&name, names));
            }
        }
        Ok(Fields(names.iter().rev().filter_map(|&name| Some((name, get_field(&name.into())?))).collect()))
    }

    /// Accepts any iterable object, such as a typed array.
    fn into_elements(self) -> Result<Elements, ArgumentError> {
        self.check_type(self.0.is_object() && js_sys::Symbol::iterator().js_in(&self.0), "an array")?;
        Ok(Elements { array: Array::from(&self.0), index: 0 })
    }
}

macro_rules! delegate {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ArgumentError> {
            Ok(self.into_leaf().$method(visitor)?)
        }
    )*};
}

macro_rules! delegate_number {
    ($($method:ident)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ArgumentError> {
            self.check_type(self.0.as_f64().is_some(), "a number")?;
            Ok(self.into_leaf().$method(visitor)?)
        }
    )*};
}

impl<'de> de::Deserializer<'de> for Value {
    type Error = ArgumentError;

    delegate!(deserialize_any deserialize_bool deserialize_string deserialize_map);
    delegate_number!(deserialize_u8 deserialize_u16 deserialize_u32 deserialize_i32 deserialize_f32 deserialize_f64);

    serde::forward_to_deserialize_any! {
        i8 i16 i64 u64 char str bytes byte_buf unit unit_struct newtype_struct tuple_struct identifier ignored_any
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ArgumentError> {
        if self.0.is_null_or_undefined() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, ArgumentError> {
        visitor.visit_seq(self.into_elements()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, length: usize, visitor: V) -> Result<V::Value, ArgumentError> {
        let elements = self.into_elements()?;
        match elements.array.length() as usize {
            actual if actual == length => visitor.visit_seq(elements),
            actual => Err(ArgumentError::invalid_length(actual, &visitor)),
        }
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ArgumentError> {
        visitor.visit_map(self.into_fields(fields)?)
    }

    /// The enums in arguments have only unit variants.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _name: &'static str,
        _variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, ArgumentError> {
        self.check_type(self.0.is_string(), "a string")?;
        visitor.visit_enum(self.0.as_string().unwrap_or_default().as_str().into_deserializer())
    }
}

/// The remaining fields of an object, with the next one last.
struct Fields(Vec<(&'static str, JsValue)>);

impl<'de> de::MapAccess<'de> for Fields {
    type Error = ArgumentError;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, ArgumentError> {
        self.0.last().map(|(name, _)| seed.deserialize(name.into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, ArgumentError> {
        let (name, value) = self.0.pop().expect("serde reads a key before its value");
        seed.deserialize(Value(value)).map_err(|error| error.prepend_path(format_args!(".{name}")))
    }
}

struct Elements {
    array: Array,
    index: u32,
}

impl<'de> de::SeqAccess<'de> for Elements {
    type Error = ArgumentError;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, ArgumentError> {
        let index = self.index;
        if index == self.array.length() {
            return Ok(None);
        }
        self.index += 1;
        let element = seed.deserialize(Value(self.array.get(index)));
        element.map(Some).map_err(|error| error.prepend_path(format_args!("[{index}]")))
    }
}
