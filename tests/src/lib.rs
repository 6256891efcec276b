//! End-to-end tests: a real JVM, the built agent, the built command.
