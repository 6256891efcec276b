//! Puts a class back together around its rewritten methods.

use crate::bytes::Put;
use crate::malformed::ensure;
use crate::skip::Failure;
use crate::splice::{Outcome, Splicer};
use crate::view::code::Code;
use crate::view::references;
use crate::{ClassFile, Malformed, Options, Plan, SkipReason};

/// The bytes of an attribute's name and length.
const ATTRIBUTE_HEADER: usize = 6;

/// The result of [`rewrite`].
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Rewritten {
    /// The new class file, or `None` if no method changed.
    pub bytes: Option<Vec<u8>>,
    /// The methods that did not get all their probes, by position in [`ClassFile::methods`].
    pub skipped: Vec<(usize, SkipReason)>,
}

/// Puts probes into a class, with one plan for each of [`ClassFile::methods`].
///
/// A method keeps its exact bytes if it has no code, if its plan has nothing to insert, or if it is
/// skipped for a reason that is not [partial](SkipReason::is_partial).
pub fn rewrite(
    class: &ClassFile,
    options: &Options,
    plans: &[Plan],
) -> Result<Rewritten, Malformed> {
    let expected = class.methods().len();
    ensure(
        plans.len() == expected,
        "each method needs one plan, and the methods number",
        expected,
    )?;
    if plans.iter().all(|plan| *plan == Plan::default()) {
        return Ok(Rewritten::default());
    }
    write(class, options, Some(plans))
}

/// Takes every method apart and writes it again as [`rewrite`] does, but with no probes. The result
/// should equal the input, which makes this a check on the splicer.
pub fn reassemble(class: &ClassFile) -> Result<Rewritten, Malformed> {
    write(class, &Options { probe_class: "", allow_huge: true }, None)
}

fn write(
    class: &ClassFile,
    options: &Options,
    plans: Option<&[Plan]>,
) -> Result<Rewritten, Malformed> {
    let pool = &class.pool;
    let mut splicer = Splicer::new(class, options);
    let (mut skipped, mut untouched) = (Vec::new(), Vec::new());
    // All that follows the pool, which is known only at the end, up to the old offset `copied`.
    let mut rest = Vec::with_capacity(2 * (pool.bytes.len() - pool.end));
    let (mut copied, mut changed) = (pool.end, plans.is_none());

    for (position, method) in class.methods().iter().enumerate() {
        let Some(old) = method.code else { continue };
        let plan = plans.map(|plans| &plans[position]);
        if plan == Some(&Plan::default()) {
            untouched.push(method);
            continue;
        }
        let code = Code::parse(old.body, pool)?;
        let start = pool.offset_of(old.body) - ATTRIBUTE_HEADER;
        rest.extend_from_slice(&pool.bytes[copied..start]);
        copied = start;
        let mark = rest.len();
        let outcome = match rest
            .put_attribute(old.name_index, |out| splicer.splice(method, code, plan, out))
        {
            Ok(outcome) => outcome,
            Err(Failure::Skip(reason)) => Outcome { written: false, omitted: Some(reason) },
            Err(Failure::Malformed(error)) => return Err(error),
        };
        skipped.extend(outcome.omitted.map(|reason| (position, reason)));
        if outcome.written {
            copied += ATTRIBUTE_HEADER + old.body.len();
            changed = true;
        } else {
            untouched.push(method);
            rest.truncate(mark);
        }
    }
    if !changed {
        return Ok(Rewritten { bytes: None, skipped });
    }
    references::check_declarations(class)?;
    untouched.into_iter().try_for_each(|method| references::check_code(class, method))?;
    rest.extend_from_slice(&pool.bytes[copied..]);
    Ok(Rewritten { bytes: Some(splicer.constants.into_class(pool, &rest)), skipped })
}
