//! Builds class files byte by byte, for code that javac does not write.

pub const NOP: u8 = 0;
pub const ACONST_NULL: u8 = 1;
pub const ICONST_0: u8 = 3;
pub const ICONST_1: u8 = 4;
pub const ICONST_2: u8 = 5;
pub const LCONST_0: u8 = 9;
pub const LCONST_1: u8 = 10;
pub const SIPUSH: u8 = 17;
pub const LDC_W: u8 = 19;
pub const ILOAD: u8 = 21;
pub const ALOAD: u8 = 25;
pub const ILOAD_0: u8 = 26;
pub const ALOAD_0: u8 = 42;
pub const ALOAD_1: u8 = 43;
pub const IALOAD: u8 = 46;
pub const ISTORE: u8 = 54;
pub const ASTORE: u8 = 58;
pub const ISTORE_0: u8 = 59;
pub const ASTORE_0: u8 = 75;
pub const ASTORE_1: u8 = 76;
pub const IASTORE: u8 = 79;
pub const POP: u8 = 87;
pub const POP2: u8 = 88;
pub const DUP: u8 = 89;
pub const IMUL: u8 = 104;
pub const IDIV: u8 = 108;
pub const LREM: u8 = 113;
pub const IINC: u8 = 132;
pub const IFEQ: u8 = 153;
pub const IFNE: u8 = 154;
pub const GOTO: u8 = 167;
pub const JSR: u8 = 168;
pub const RET: u8 = 169;
pub const TABLESWITCH: u8 = 170;
pub const LOOKUPSWITCH: u8 = 171;
pub const IRETURN: u8 = 172;
pub const ARETURN: u8 = 176;
pub const RETURN: u8 = 177;
pub const INVOKESPECIAL: u8 = 183;
pub const INVOKESTATIC: u8 = 184;
pub const NEW: u8 = 187;
pub const NEWARRAY: u8 = 188;
pub const ATHROW: u8 = 191;
pub const CHECKCAST: u8 = 192;
pub const MONITORENTER: u8 = 194;
pub const MONITOREXIT: u8 = 195;

pub const PUBLIC_STATIC: u16 = 0x09;

pub fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// An instruction with a two-byte operand.
pub fn op(opcode: u8, operand: u16) -> Vec<u8> {
    [vec![opcode], words(&[operand])].concat()
}

/// Joins opcodes, operands and slices of them.
macro_rules! code {
    ($($part:expr),* $(,)?) => { [$(&$part[..]),*].concat() };
}
pub(crate) use code;

/// Encoded items of a frame.
type Types<'t> = &'t [&'t [u8]];

#[derive(Clone)]
pub struct Body {
    pub max_stack: u16,
    pub max_locals: u16,
    pub code: Vec<u8>,
    /// Start, end, target and catch type.
    pub handlers: Vec<[u16; 4]>,
    pub attributes: Vec<(&'static str, Vec<u8>)>,
}

impl Body {
    pub fn of(code: impl Into<Vec<u8>>) -> Self {
        Self {
            max_stack: 6,
            max_locals: 2,
            code: code.into(),
            handlers: vec![],
            attributes: vec![],
        }
    }

    pub fn handler(mut self, start: u16, end: u16, target: u16) -> Self {
        self.handlers.push([start, end, target, 0]);
        self
    }

    pub fn attribute(mut self, name: &'static str, body: impl Into<Vec<u8>>) -> Self {
        self.attributes.push((name, body.into()));
        self
    }

    /// Adds a stack map of full frames: an offset, then the encoded locals and stack items.
    pub fn frames(self, frames: &[(u16, Types, Types)]) -> Self {
        let (mut table, mut next) = (words(&[frames.len() as u16]), 0);
        for &(pc, locals, stack) in frames {
            table.extend(op(255, pc - next));
            for types in [locals, stack] {
                table.extend(code![words(&[types.len() as u16]), types.concat()]);
            }
            next = pc + 1;
        }
        self.attribute("StackMapTable", table)
    }
}

#[derive(Clone)]
pub struct ClassBuilder {
    version: u16,
    pool: Vec<u8>,
    pub pool_count: u16,
    this_and_super: [u16; 2],
    methods: Vec<Vec<u8>>,
}

impl ClassBuilder {
    pub fn new(name: &str, version: u16) -> Self {
        let mut class =
            Self { version, pool: vec![], pool_count: 1, this_and_super: [0; 2], methods: vec![] };
        class.this_and_super = [class.class(name), class.class("java/lang/Object")];
        class
    }

    fn constant(&mut self, tag: u8, contents: &[u8]) -> u16 {
        self.pool.extend(code![[tag], contents]);
        self.pool_count += 1;
        self.pool_count - 1
    }

    pub fn utf8(&mut self, text: impl AsRef<[u8]>) -> u16 {
        self.constant(1, &code![words(&[text.as_ref().len() as u16]), text.as_ref()])
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(7, &words(&[name]))
    }

    /// A class as an item of a frame.
    pub fn object(&mut self, name: &str) -> Vec<u8> {
        op(7, self.class(name))
    }

    /// The instruction that loads a string.
    pub fn string(&mut self, text: &str) -> Vec<u8> {
        let text = self.utf8(text);
        op(LDC_W, self.constant(8, &words(&[text])))
    }

    pub fn invoke(&mut self, opcode: u8, class: &str, name: &str, descriptor: &str) -> Vec<u8> {
        let pair = words(&[self.utf8(name), self.utf8(descriptor)]);
        let method = words(&[self.class(class), self.constant(12, &pair)]);
        op(opcode, self.constant(10, &method))
    }

    /// Adds a method that `Run` calls, and that returns an `int`.
    pub fn scenario(&mut self, name: &str, body: Body) -> &mut Self {
        self.method(PUBLIC_STATIC, name, "()I", body)
    }

    pub fn method(
        &mut self,
        access: u16,
        name: impl AsRef<[u8]>,
        descriptor: &str,
        body: Body,
    ) -> &mut Self {
        let mut code = code![words(&[body.max_stack, body.max_locals]), sized(&body.code)];
        code.extend(words(&code![[body.handlers.len() as u16], body.handlers.concat()]));
        code.extend(words(&[body.attributes.len() as u16]));
        for (name, contents) in &body.attributes {
            code.extend(code![words(&[self.utf8(name)]), sized(contents)]);
        }
        let header = words(&[access, self.utf8(name), self.utf8(descriptor), 1, self.utf8("Code")]);
        self.methods.push(code![header, sized(&code)]);
        self
    }

    pub fn build(&self) -> Vec<u8> {
        let minor = if self.version == 45 { 3 } else { 0 };
        let [this, parent] = self.this_and_super;
        code![
            words(&[0xcafe, 0xbabe, minor, self.version, self.pool_count]),
            self.pool,
            words(&[0x21, this, parent, 0, 0, self.methods.len() as u16]),
            self.methods.concat(),
            [0, 0],
        ]
    }
}

fn sized(bytes: &[u8]) -> Vec<u8> {
    code![(bytes.len() as u32).to_be_bytes(), bytes]
}
