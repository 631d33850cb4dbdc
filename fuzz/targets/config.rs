#![cfg_attr(fuzzing, no_main)]

pine_fuzz::target!(pine_fuzz::config::check);
