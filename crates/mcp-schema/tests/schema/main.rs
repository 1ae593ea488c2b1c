#![cfg(test)]

mod budget;
mod hostile;
mod names;
mod properties;
mod reading;
mod spelling;
mod support;
mod types;
mod validation;
