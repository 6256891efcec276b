//! What users rely on from one release to the next. `scripts/try-install` tries the packages.

mod fixtures;
mod guide;
mod library;
mod manual;
mod privacy;
