#![cfg(test)]

mod budget;
mod hostile;
mod names;
mod properties;
mod reading;
mod support;
mod types;
mod validation;
