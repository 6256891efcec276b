//! Random methods, each with the number of instructions that a call of it executes.

use proptest::prelude::*;

use crate::builder::*;

/// A piece of code that starts and ends with an empty stack.
#[derive(Clone, Debug)]
pub enum Statement {
    Nops(u16),
    /// An instruction that can throw, and whether it does.
    Risk(Risk, bool),
    If(bool, Vec<Statement>),
    Repeat(u8, Vec<Statement>),
    /// An opcode, a key, and cases that fall through.
    Switch(u8, u8, Vec<Statement>),
    Try(Vec<Statement>, Vec<Statement>),
    Subroutine(Vec<Statement>),
    Synchronized(Vec<Statement>),
}

#[derive(Clone, Copy, Debug)]
pub enum Risk {
    Division,
    LongRemainder,
    ArrayLoad,
    ArrayStore,
    ArraySize,
    Cast,
    Call,
}

pub fn statements() -> impl Strategy<Value = Vec<Statement>> {
    use Risk::*;
    use prop::collection::vec;
    let risks = vec![Division, LongRemainder, ArrayLoad, ArrayStore, ArraySize, Cast, Call];
    let leaf = prop_oneof![
        2 => (1..4_u16).prop_map(Statement::Nops),
        1 => (120..135_u16).prop_map(Statement::Nops),
        5 => (prop::sample::select(risks), prop::bool::weighted(0.3))
            .prop_map(|(risk, fails)| Statement::Risk(risk, fails)),
    ];
    let statement = leaf.prop_recursive(4, 40, 3, |inner| {
        let block = || vec(inner.clone(), 1..4);
        let switch = prop::sample::select(vec![TABLESWITCH, LOOKUPSWITCH]);
        prop_oneof![
            1 => (any::<bool>(), block()).prop_map(|(holds, body)| Statement::If(holds, body)),
            2 => (1..5_u8, block()).prop_map(|(times, body)| Statement::Repeat(times, body)),
            1 => (switch, 0..4_u8, block())
                .prop_map(|(opcode, key, cases)| Statement::Switch(opcode, key, cases)),
            3 => (block(), block()).prop_map(|(body, handler)| Statement::Try(body, handler)),
            1 => block().prop_map(Statement::Subroutine),
            1 => block().prop_map(Statement::Synchronized),
        ]
    });
    vec(statement, 1..5)
}

/// The instructions that a call of the method executes, and whether it ends in an exception.
pub fn executed(statements: &[Statement]) -> (u64, bool) {
    let mut count = 0;
    let threw = run(statements, &mut count).is_none();
    (count + if threw { 0 } else { 2 }, threw)
}

/// Follows the code that [`Writer::statement`] writes. `None` is an exception.
fn run(statements: &[Statement], count: &mut u64) -> Option<()> {
    for statement in statements {
        match statement {
            Statement::Nops(nops) => *count += u64::from(*nops),
            Statement::Risk(risk, fails) => {
                *count += match risk {
                    Risk::ArraySize | Risk::Cast | Risk::Call => 2,
                    Risk::Division | Risk::LongRemainder => 3,
                    Risk::ArrayLoad => 4,
                    Risk::ArrayStore => 6,
                };
                (!fails).then(|| *count += 1)?;
            }
            Statement::If(holds, body) => {
                *count += 2;
                run(if *holds { body } else { &[] }, count)?;
            }
            Statement::Repeat(times, body) => {
                *count += 2;
                (0..*times).try_for_each(|_| run(body, count).map(|()| *count += 3))?;
            }
            Statement::Switch(_, key, cases) => {
                *count += 2;
                run(cases.get(usize::from(*key)..).unwrap_or_default(), count)?;
            }
            Statement::Try(body, handler) => {
                let threw = run(body, count).is_none();
                *count += 1;
                run(if threw { handler } else { &[] }, count)?;
            }
            Statement::Subroutine(body) => {
                *count += 2;
                run(body, count).map(|()| *count += 2)?;
            }
            Statement::Synchronized(body) => {
                *count += 4;
                let ending = run(body, count);
                *count += 3;
                ending?;
            }
        }
    }
    Some(())
}

/// The code, which has no stack map and returns 1.
pub fn body(class: &mut ClassBuilder, statements: &[Statement]) -> Body {
    let mut writer = Writer { class, body: Body { max_stack: 4, max_locals: 8, ..Body::of([]) } };
    writer.block(statements, 0);
    writer.put(&[ICONST_1, IRETURN]);
    writer.body
}

struct Writer<'c> {
    class: &'c mut ClassBuilder,
    body: Body,
}

impl Writer<'_> {
    /// Gives the offset of the code.
    fn put(&mut self, code: &[u8]) -> u16 {
        let start = self.body.code.len();
        self.body.code.extend(code);
        start as u16
    }

    fn land(&mut self, jump: u16) {
        let distance = self.put(&[]) - jump;
        self.body.code[usize::from(jump) + 1..][..2].copy_from_slice(&distance.to_be_bytes());
    }

    fn block(&mut self, statements: &[Statement], slot: u8) {
        statements.iter().for_each(|statement| self.statement(statement, slot));
    }

    /// The variables from `slot` on are free.
    fn statement(&mut self, statement: &Statement, slot: u8) {
        match statement {
            Statement::Nops(nops) => _ = self.put(&vec![NOP; usize::from(*nops)]),
            Statement::Risk(risk, fails) => self.risk(*risk, u8::from(*fails)),
            Statement::If(holds, body) => {
                let over = self.put(&[ICONST_0 + u8::from(*holds), IFEQ, 0, 0]) + 1;
                self.block(body, slot);
                self.land(over);
            }
            Statement::Repeat(times, body) => {
                let head = self.put(&[ICONST_0 + times, ISTORE, slot]) + 3;
                self.block(body, slot + 1);
                let jump = self.put(&[IINC, slot, 0xff, ILOAD, slot]) + 5;
                self.put(&op(IFNE, head.wrapping_sub(jump)));
            }
            Statement::Switch(opcode, key, cases) => self.switch(*opcode, *key, cases, slot),
            Statement::Try(body, handler) => {
                let start = self.put(&[]);
                self.block(body, slot);
                let end = self.put(&[GOTO, 0, 0, POP]);
                self.body.handlers.push([start, end, end + 3, 0]);
                self.block(handler, slot);
                self.land(end);
            }
            Statement::Subroutine(body) => {
                let over = self.put(&[JSR, 0, 6, GOTO, 0, 0, ASTORE, slot]) + 3;
                self.block(body, slot + 1);
                self.put(&[RET, slot]);
                self.land(over);
            }
            Statement::Synchronized(body) => {
                let lock = code![self.class.string("lock"), [DUP, ASTORE, slot, MONITORENTER]];
                let start = self.put(&lock) + 7;
                self.block(body, slot + 1);
                let end = self.put(&[ALOAD, slot, MONITOREXIT, GOTO, 0, 7]) + 3;
                let release = self.put(&[ALOAD, slot, MONITOREXIT, ATHROW]);
                let rows = [[start, end, release, 0], [release, release + 3, release, 0]];
                self.body.handlers.extend(rows);
            }
        }
    }

    fn risk(&mut self, risk: Risk, fails: u8) {
        let (array, index) = ([ICONST_1, NEWARRAY, 10], ICONST_0 + fails);
        let code = match risk {
            Risk::Division => vec![ICONST_1, ICONST_1 - fails, IDIV, POP],
            Risk::LongRemainder => vec![LCONST_1, LCONST_1 - fails, LREM, POP2],
            Risk::ArrayLoad => code![array, [index, IALOAD, POP]],
            Risk::ArrayStore => code![array, [DUP, index, ICONST_1, IASTORE, POP]],
            Risk::ArraySize => vec![ICONST_0 - fails, NEWARRAY, 10, POP],
            Risk::Cast => {
                let to = self.class.class(["java/lang/String", "[I"][usize::from(fails)]);
                code![self.class.string("text"), op(CHECKCAST, to), [POP]]
            }
            Risk::Call => {
                let (owner, descriptor) = ("java/lang/Character", "(I)[C");
                let call = self.class.invoke(INVOKESTATIC, owner, "toChars", descriptor);
                code![[ICONST_0 - fails], call, [POP]]
            }
        };
        self.put(&code);
    }

    fn switch(&mut self, opcode: u8, key: u8, cases: &[Statement], slot: u8) {
        let switch = usize::from(self.put(&[ICONST_0 + key, opcode])) + 1;
        let (table, is_lookup) = ((switch + 1).next_multiple_of(4), opcode == LOOKUPSWITCH);
        let length = if is_lookup { 2 + 2 * cases.len() } else { 3 + cases.len() };
        self.body.code.resize(table + 4 * length, 0);
        let mut words = if is_lookup { vec![0, cases.len()] } else { vec![0, 0, cases.len() - 1] };
        for (key, case) in cases.iter().enumerate() {
            words.extend(is_lookup.then_some(key));
            words.push(self.body.code.len() - switch);
            self.statement(case, slot);
        }
        words[0] = self.body.code.len() - switch;
        let bytes: Vec<_> = words.iter().flat_map(|&word| (word as u32).to_be_bytes()).collect();
        self.body.code[table..][..bytes.len()].copy_from_slice(&bytes);
    }
}
