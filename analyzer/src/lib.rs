//! Traces a Java server, shows what its requests cost, and forecasts its behaviour.
