//! The splicer, tested against real JVMs.

mod builder;
mod class_files;
mod compilers;
mod corpus;
mod counting;
mod damage;
mod generated;
mod javac_code;
mod jdk;
mod limits;
mod metadata;
mod other_code;
mod program;
mod selection;
mod wrapping;
