//! What the jumps in a method's code tell of how often its parts run.

use std::ops::RangeInclusive;

use super::CallSite;
use super::instruction::Instruction;

fn instructions(code: &[u8]) -> impl Iterator<Item = Instruction<'_>> {
    let at = |pc| Instruction::at(code, pc).ok();
    std::iter::successors(at(0), move |it| at(it.end()))
}

/// Each from the target of a backward jump to that jump.
pub fn loops(code: &[u8]) -> Vec<RangeInclusive<usize>> {
    let jumps = instructions(code).flat_map(|it| it.targets().map(move |target| target..=it.pc));
    jumps.filter(|it| !it.is_empty()).collect()
}

/// Where the calls are that run each time that the method does, or the loop around them.
pub fn unconditional_calls(code: &[u8]) -> Vec<usize> {
    let (loops, mut calls, mut skipped_until) = (loops(code), Vec::new(), 0);
    for instruction in instructions(code) {
        let pc = instruction.pc;
        if !instruction.jumps() && !instruction.falls_through() {
            break;
        }
        if pc >= skipped_until && CallSite::at(code, pc).is_some() {
            calls.push(pc);
        }
        let ends_loop = |target| loops.iter().any(|it| it.contains(&pc) && target > *it.end());
        let skips = instruction.targets().filter(|&target| !ends_loop(target));
        skipped_until = skips.fold(skipped_until, usize::max);
    }
    calls
}

#[cfg(test)]
mod tests {
    use super::super::opcode::*;
    use super::*;

    #[test]
    fn a_loop_makes_no_call_conditional_but_a_branch_or_a_return_does() {
        let call = [INVOKESTATIC, 0, 1];
        let looped = [[IFEQ, 0, 15], call, [IFEQ, 0, 6], call, [GOTO, 0xff, 0xf4]].concat();
        let code = [&looped[..], &call, &[IFEQ, 0, 4, RETURN], &call, &[RETURN]].concat();
        assert_eq!(loops(&code), [0..=12]);
        assert_eq!(unconditional_calls(&code), [3, 15]);
    }
}
