//! Reads instructions, and the constant expressions that look like them.

use super::lexer::Token;
use super::parser::{Parsed, Parser};
use super::{Argument, Binary, Callee, Cast, Instruction, Operand, Operation};
use super::{Pointer, Predicate, Sign, Type, Value};
use Sign::{Signed, Unsigned};

fn binary(opcode: &str, flags: &[&str]) -> Option<Binary> {
    Some(match opcode {
        "add" | "fadd" => Binary::Add,
        "sub" | "fsub" => Binary::Subtract,
        "mul" | "fmul" => Binary::Multiply,
        "udiv" => Binary::Divide(Unsigned),
        "sdiv" | "fdiv" => Binary::Divide(Signed),
        "urem" => Binary::Remainder(Unsigned),
        "srem" | "frem" => Binary::Remainder(Signed),
        "shl" => Binary::ShiftLeft,
        "lshr" => Binary::ShiftRight(Unsigned),
        "ashr" => Binary::ShiftRight(Signed),
        "and" => Binary::And,
        "or" if flags.contains(&"disjoint") => Binary::DisjointOr,
        "or" => Binary::Or,
        "xor" => Binary::Xor,
        _ => return None,
    })
}

fn cast(opcode: &str) -> Option<Cast> {
    Some(match opcode {
        "trunc" | "zext" | "ptrtoint" | "ptrtoaddr" | "inttoptr" => Cast::Resize(Unsigned),
        "sext" => Cast::Resize(Signed),
        "uitofp" => Cast::ToFloat(Unsigned),
        "sitofp" => Cast::ToFloat(Signed),
        "fptoui" => Cast::FromFloat(Unsigned),
        "fptosi" => Cast::FromFloat(Signed),
        "fpext" | "fptrunc" => Cast::ResizeFloat,
        "bitcast" => Cast::Bits,
        _ => return None,
    })
}

fn predicate(name: &str, floating: bool) -> Predicate {
    let relation = if name.len() == 3 { &name[1..] } else { name };
    Predicate {
        less: matches!(relation, "lt" | "le" | "ne" | "rd" | "true"),
        equal: matches!(relation, "eq" | "le" | "ge" | "rd" | "true"),
        greater: matches!(relation, "gt" | "ge" | "ne" | "rd" | "true"),
        unordered: floating && (name.starts_with('u') || name == "true"),
        sign: if name.starts_with('s') { Signed } else { Unsigned },
    }
}

/// Older versions of LLVM declare a variable by a call.
fn declaration(arguments: &[Argument]) -> Option<Operation> {
    let [address, variable, ..] = arguments else { return None };
    let Value::Metadata(variable) = variable.operand.value else { return None };
    Some(Operation::Declare { address: address.operand.clone(), variable: variable? })
}

/// The plain form of `llvm.experimental.constrained.NAME`. Its whole function is marked as strict.
fn unconstrained(name: &str, arguments: &[Argument]) -> Option<Operation> {
    let text = |argument: &Argument| match &argument.operand.value {
        Value::Bytes(text) => String::from_utf8(text.clone()).ok(),
        _ => None,
    };
    let (values, texts) = arguments.split_at(arguments.iter().position(|own| text(own).is_some())?);
    let (opcode, operand) = (name.split('.').next()?, |at: usize| values[at].operand.clone());
    Some(match (values.len(), binary(opcode, &[]), cast(opcode)) {
        (2, Some(binary), _) => Operation::Binary(binary, operand(0), operand(1)),
        (1, _, Some(cast)) => Operation::Cast(cast, operand(0)),
        (2, ..) if matches!(opcode, "fcmp" | "fcmps") => {
            Operation::Compare(predicate(&text(&texts[0])?, true), operand(0), operand(1))
        }
        _ => {
            let plain = Value::Global(format!("llvm.{name}").into());
            Operation::Call(Callee::Value(plain), values.into())
        }
    })
}

impl Parser<'_, '_> {
    fn operands<const N: usize>(&mut self) -> Parsed<[Operand; N]> {
        let operands =
            (0..N).map(|_| (self.take(','), self.operand()).1).collect::<Parsed<Vec<_>>>();
        operands?.try_into().map_err(|_| "operands".into())
    }

    /// Whether another operand follows, and not an alignment or an attachment.
    fn take_operand_comma(&mut self) -> bool {
        !matches!(self.peek_at(1), Token::Name('!', _) | Token::Word("align")) && self.take(',')
    }

    /// Only a constant expression repeats the type.
    fn pair(&mut self, constant: bool) -> Parsed<(Operand, Operand)> {
        let first = self.operand()?;
        self.expect(',')?;
        let ty = if constant { self.ty()? } else { first.ty.clone() };
        Ok((first, Operand { value: self.value(&ty)?, ty }))
    }

    fn field_path(&mut self) -> Parsed<Vec<u32>> {
        std::iter::from_fn(|| self.take_operand_comma().then(|| self.count())).collect()
    }

    fn pointer(&mut self, flags: &[&str], ty: &Type) -> Parsed<Pointer> {
        let [address] = self.operands()?;
        let volatile = flags.contains(&"volatile") || flags.contains(&"atomic");
        Ok(Pointer { address, align: self.alignment().unwrap_or(ty.align()), volatile })
    }

    fn call(&mut self) -> Parsed<(Operation, Type)> {
        self.attributes(&mut Vec::new())?;
        let ty = self.ty()?;
        let callee = if self.take_word("asm") {
            self.attributes(&mut Vec::new())?;
            let template = self.text()?;
            self.expect(',')?;
            Callee::Assembly { template, constraints: self.text()? }
        } else {
            Callee::Value(self.value(&Type::WORD)?)
        };
        self.expect('(')?;
        let arguments = self.list(')', Self::argument)?;
        let special = match &callee {
            Callee::Value(Value::Global(name)) if &**name == "llvm.dbg.declare" => {
                declaration(&arguments)
            }
            Callee::Value(Value::Global(name)) => name
                .strip_prefix("llvm.experimental.constrained.")
                .and_then(|name| unconstrained(name, &arguments)),
            _ => None,
        };
        Ok((special.unwrap_or(Operation::Call(callee, arguments)), ty))
    }

    fn control(&mut self, opcode: &str) -> Parsed<Option<Operation>> {
        Ok(Some(match opcode {
            "ret" if self.peek() == Token::Word("void") && self.peek_at(1) != Token::Mark('(') => {
                Operation::Return(None)
            }
            "ret" => Operation::Return(Some(self.operand()?)),
            "unreachable" => Operation::Unreachable,
            "br" if self.peek() == Token::Word("label") => Operation::Jump(self.label()?),
            "br" | "switch" | "indirectbr" => {
                let operand = self.operand()?;
                self.expect(',')?;
                if self.take('[') {
                    return Ok(Some(Operation::IndirectJump(
                        operand,
                        self.list(']', Self::label)?,
                    )));
                }
                let first = self.label()?;
                if self.take(',') {
                    return Ok(Some(Operation::Branch(operand, [first, self.label()?])));
                }
                self.expect('[')?;
                let cases = self.list(']', |parser| {
                    let value = parser.operand()?.number().ok_or("a case's value")?;
                    parser.expect(',')?;
                    Ok((value, parser.label()?))
                })?;
                Operation::Switch(operand, first, cases)
            }
            _ => return Ok(None),
        }))
    }

    fn operation(&mut self, opcode: &str, constant: bool) -> Parsed<(Operation, Type)> {
        if matches!(opcode, "call" | "tail" | "musttail" | "notail") {
            return self.call();
        }
        if let Some(control) = self.control(opcode)? {
            return Ok((control, Type::Void));
        }
        let mut flags = Vec::new();
        if matches!(opcode, "icmp" | "fcmp") {
            // Here `true` is a predicate, and not a value.
            while let (Token::Word(word), next) = (self.peek(), self.peek_at(1)) {
                let is_last = next == Token::Mark('(');
                flags.push(word);
                self.next();
                if is_last
                    || !matches!(
                        word,
                        "samesign"
                            | "fast"
                            | "nnan"
                            | "ninf"
                            | "nsz"
                            | "arcp"
                            | "contract"
                            | "afn"
                            | "reassoc"
                    )
                {
                    break;
                }
            }
        }
        self.attributes(&mut flags)?;
        if constant {
            self.expect('(')?;
        }
        if let Some(binary) = binary(opcode, &flags) {
            let (a, b) = self.pair(constant)?;
            let ty = a.ty.clone();
            return Ok((Operation::Binary(binary, a, b), ty));
        }
        if let Some(cast) = cast(opcode) {
            let operand = self.operand()?;
            self.take_word("to");
            return Ok((Operation::Cast(cast, operand), self.ty()?));
        }
        Ok(match opcode {
            "icmp" | "fcmp" => {
                let predicate = predicate(flags.last().ok_or("a predicate")?, opcode == "fcmp");
                let (a, b) = self.pair(constant)?;
                let ty = a.ty.with_lane(Type::BIT);
                (Operation::Compare(predicate, a, b), ty)
            }
            "fneg" | "freeze" => {
                let operand = self.operand()?;
                let ty = operand.ty.clone();
                let frozen = opcode == "freeze";
                (
                    if frozen {
                        Operation::Cast(Cast::Bits, operand)
                    } else {
                        Operation::Negate(operand)
                    },
                    ty,
                )
            }
            "select" => {
                let operands = self.operands::<3>()?;
                let ty = operands[1].ty.clone();
                (Operation::Select(operands), ty)
            }
            "phi" => {
                let (ty, mut inputs) = (self.ty()?, Vec::new());
                while self.take('[') {
                    let value = self.value(&ty)?;
                    self.expect(',')?;
                    inputs.push((Operand { ty: ty.clone(), value }, self.label()?));
                    self.expect(']')?;
                    self.take(',');
                }
                (Operation::Phi(inputs), ty)
            }
            "alloca" => {
                let element = self.ty()?;
                let count = self.take_operand_comma().then(|| self.operand()).transpose()?;
                let align = self.alignment().unwrap_or(element.align());
                (Operation::Allocate { element, count, align }, Type::WORD)
            }
            "load" => {
                let ty = self.ty()?;
                (Operation::Load(self.pointer(&flags, &ty)?), ty)
            }
            "store" => {
                let value = self.operand()?;
                let pointer = self.pointer(&flags, &value.ty)?;
                (Operation::Store(value, pointer), Type::Void)
            }
            "getelementptr" => {
                let (element, [base]) = (self.ty()?, self.operands()?);
                let indices =
                    std::iter::from_fn(|| self.take_operand_comma().then(|| self.operand()));
                let indices = indices.collect::<Parsed<_>>()?;
                (Operation::ElementAddress { element, base, indices }, Type::WORD)
            }
            "extractelement" => {
                let operands = self.operands::<2>()?;
                let ty = operands[0].ty.lane().clone();
                (Operation::ExtractLane(operands), ty)
            }
            "insertelement" => {
                let operands = self.operands::<3>()?;
                let ty = operands[0].ty.clone();
                (Operation::InsertLane(operands), ty)
            }
            "shufflevector" => {
                let operands = self.operands::<3>()?;
                let ty = operands[2].ty.with_lane(operands[0].ty.lane().clone());
                (Operation::Shuffle(operands), ty)
            }
            "extractvalue" => {
                let (whole, path) = (self.operand()?, self.field_path()?);
                let ty = path.iter().try_fold(&whole.ty, |ty, index| Some(ty.member(*index)?.1));
                let ty = ty.ok_or("a field")?.clone();
                (Operation::ExtractField(whole, path), ty)
            }
            "insertvalue" => {
                let operands = self.operands::<2>()?;
                let ty = operands[0].ty.clone();
                (Operation::InsertField(operands, self.field_path()?), ty)
            }
            _ => (Operation::Unsupported(opcode.into()), Type::Void),
        })
    }

    /// A cast's result has the type of the operand that holds the expression.
    pub fn expression(&mut self, opcode: &str) -> Parsed<Operation> {
        let (operation, _) = self.operation(opcode, true)?;
        self.expect(')')?;
        Ok(operation)
    }

    /// `None` for a debugging record that says nothing of use.
    pub fn instruction(&mut self) -> Parsed<Option<Instruction>> {
        let (mut location, weights) = (self.attachment("dbg"), self.attachment("prof"));
        let mut result = None;
        if let Token::Name('%', name) = self.peek() {
            result = Some(self.local(name));
            self.next();
            self.expect('=')?;
        }
        let (operation, ty) = match self.next() {
            Token::Name('#', "dbg_declare") => {
                self.expect('(')?;
                let arguments = self.list(')', Self::argument)?;
                if let Some(Value::Metadata(id)) = arguments.last().map(|last| &last.operand.value)
                {
                    location = *id;
                }
                let Some(declaration) = declaration(&arguments) else { return Ok(None) };
                (declaration, Type::Void)
            }
            Token::Word(opcode) => self.operation(opcode, false)?,
            _ => return Err("an instruction".into()),
        };
        Ok(Some(Instruction { result, ty, operation, location, weights }))
    }
}
