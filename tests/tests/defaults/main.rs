//! What must hold under default settings: no secret kept, no wrong figure, no trace lost. The programs
//! are in `java-harness/programs/defaults`.

mod application;
mod budget;
mod estimates;
mod limits;
mod overwriting;
mod pools;
mod rotation;
mod secrets;
mod site;
mod stalls;
mod statements;
