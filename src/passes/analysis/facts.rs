//! What holds for a variable wherever it is read: its low bits, and the pointers that it comes from.

use crate::collect::Collect;
use crate::ir::{BinaryOp, Builtin, Expr, Float, Stmt, UnaryOp, Var};
use crate::passes::tree::{Node, Unit, each};
use std::collections::VecDeque;

/// The lowest `count` bits of a value are those of `bits`.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct LowBits {
    pub count: u32,
    pub bits: u32,
}

/// A set of origins has a bit for each `__restrict__` pointer and each parameter, as far as there are bits.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Fact {
    pub low: LowBits,
    /// It may differ between a warp's lanes.
    pub varies: bool,
    pub is_float: bool,
    /// The registers that it takes: none for a constant or a condition.
    pub words: u8,
    pub may_come_from: u64,
    pub must_come_from: u64,
}

pub struct Facts {
    /// For each variable, and then for the pointers that are stored to memory.
    known: Vec<Option<Fact>>,
    origins: Vec<u64>,
    /// The origins that are `__restrict__`, and those that are parameters.
    pub restricted: u64,
    pub parameters: u64,
}

impl LowBits {
    const MOST: u32 = 12;

    pub fn new(count: u32, bits: i64) -> Self {
        let count = count.min(Self::MOST);
        Self { count, bits: bits as u32 & ((1 << count) - 1) }
    }

    pub fn zeros(self) -> u32 {
        self.bits.trailing_zeros().min(self.count)
    }

    /// Whether a constant's bits all lie where this value is known to have none.
    pub fn has_room_for(self, constant: i64) -> bool {
        (0..1 << self.count).contains(&constant) && constant as u32 & self.bits == 0
    }

    fn either(self, other: Self) -> Self {
        Self::new(self.count.min(other.count).min((self.bits ^ other.bits).trailing_zeros()), self.bits.into())
    }

    fn apply(self, op: BinaryOp, other: Self, constant: Option<i64>) -> Self {
        let (a, b, both) = (i64::from(self.bits), i64::from(other.bits), self.count.min(other.count));
        match (op, constant) {
            (BinaryOp::Add, _) => Self::new(both, a + b),
            (BinaryOp::Sub, _) => Self::new(both, a - b),
            (BinaryOp::Or, _) => Self::new(both, a | b),
            (BinaryOp::Xor, _) => Self::new(both, a ^ b),
            (BinaryOp::And, _) => Self::new(both.max(self.zeros()).max(other.zeros()), a & b),
            (BinaryOp::Mul, _) => Self::new((self.count + other.zeros()).min(other.count + self.zeros()), a * b),
            (BinaryOp::Shl, Some(by @ 0..32)) => Self::new(self.count + by as u32, a << by),
            (BinaryOp::Shr, Some(by @ 0..32)) => Self::new(self.count.saturating_sub(by as u32), a >> by),
            (BinaryOp::Rem, _) => Self::new(self.zeros().min(other.zeros()), 0),
            (BinaryOp::Min | BinaryOp::Max, _) => self.either(other),
            _ => Self::default(),
        }
    }
}

impl Fact {
    fn either(self, other: Self) -> Self {
        Self {
            low: self.low.either(other.low),
            varies: self.varies || other.varies,
            is_float: self.is_float || other.is_float,
            words: self.words.max(other.words),
            may_come_from: self.may_come_from | other.may_come_from,
            must_come_from: self.must_come_from & other.must_come_from,
        }
    }

    fn with_origin(self, origin: u64) -> Self {
        Self { may_come_from: self.may_come_from | origin, must_come_from: self.must_come_from | origin, ..self }
    }
}

fn words(bits: u8) -> u8 {
    bits.div_ceil(32)
}

impl Facts {
    /// Starts from knowing everything, and weakens that until every statement agrees.
    pub fn of(unit: &Unit, body: &[Node]) -> Self {
        let mut facts = Self::with_origins(unit);
        let memory = facts.known.len() - 1;
        let (mut nodes, mut readers) = (Vec::new(), vec![Vec::new(); memory + 1]);
        let mut is_written = vec![false; memory + 1];
        each(body, &mut |node| {
            node.each_read(&mut |var| readers[var.0 as usize].push(nodes.len()));
            node.stmt.results().into_iter().for_each(|var| is_written[var.0 as usize] = true);
            if !node.is_assignment() {
                readers[memory].push(nodes.len());
            }
            nodes.push(node);
        });
        for var in (0..=memory).filter(|&var| var < unit.parameters || !is_written[var]) {
            facts.known[var] = Some(Fact::default().with_origin(facts.origins[var]));
        }

        let (mut waiting, mut is_waiting): (VecDeque<_>, _) = ((0..nodes.len()).collect(), vec![true; nodes.len()]);
        while let Some(number) = waiting.pop_front() {
            is_waiting[number] = false;
            for (var, fact) in facts.results(unit, nodes[number]).unwrap_or_default() {
                let fact = fact.with_origin(facts.origins[var]);
                let weakened = Some(facts.known[var].map_or(fact, |old| old.either(fact)));
                if std::mem::replace(&mut facts.known[var], weakened) != weakened {
                    waiting.extend(
                        readers[var].iter().filter(|&&reader| !std::mem::replace(&mut is_waiting[reader], true)),
                    );
                }
            }
        }
        facts
    }

    fn with_origins(unit: &Unit) -> Self {
        let slots = unit.kernel.variables as usize + 1;
        let mut facts = Self { known: vec![None; slots], origins: vec![0; slots], restricted: 0, parameters: 0 };
        let restricted = unit.kernel.restricted.iter().map(|var| var.0 as usize);
        for (bit, var) in restricted.chain(0..unit.parameters).take(64).enumerate() {
            if facts.origins[var] == 0 {
                facts.origins[var] = 1 << bit;
                facts.restricted |= u64::from(bit < unit.kernel.restricted.len()) << bit;
                facts.parameters |= u64::from(var < unit.parameters) << bit;
            }
        }
        facts
    }

    /// What a statement writes, or `None` while it reads something that has not been written yet.
    fn results(&self, unit: &Unit, node: &Node) -> Option<Vec<(usize, Fact)>> {
        let memory = self.known.len() - 1;
        let stored = self.known[memory]?.may_come_from;
        let pointers = |fact: Fact| if fact.words == 1 { 0 } else { fact.may_come_from };
        let operands = node.stmt.exprs().into_iter().map(|expr| self.evaluate(expr)).collect::<Option<Vec<_>>>()?;
        Some(match &node.stmt {
            Stmt::Assign(var, _) => vec![(var.0 as usize, operands[0])],
            Stmt::Load(access, fields) => {
                let varies = operands[0].varies || unit.is_private(access);
                let loaded = |words| Fact {
                    varies,
                    words,
                    may_come_from: if words == 2 { stored } else { 0 },
                    ..Fact::default()
                };
                fields
                    .iter()
                    .map(|field| (field.value.0 as usize, loaded(field.int.map_or(1, |int| words(int.bits)))))
                    .collect_vec()
            }
            Stmt::Store(..) | Stmt::Atomic(_) => {
                let may_come_from = operands[1..].iter().fold(stored, |all, &fact| all | pointers(fact));
                let old = Fact { varies: true, words: 1, may_come_from, ..Fact::default() };
                let results = node.stmt.results().into_iter().map(|var| (var.0 as usize, old));
                results.chain([(memory, Fact { may_come_from, ..Fact::default() })]).collect_vec()
            }
            other => {
                let may_come_from = operands.iter().fold(0, |all, fact| all | fact.may_come_from);
                let result = Fact { varies: true, words: 1, may_come_from, ..Fact::default() };
                other.results().into_iter().map(|var| (var.0 as usize, result)).collect_vec()
            }
        })
    }

    fn evaluate(&self, expr: &Expr) -> Option<Fact> {
        let (mut mixed, mut operands) = (Fact { words: 1, ..Fact::default() }, [Fact::default(); 3]);
        for (place, operand) in expr.operands().iter().enumerate() {
            let fact = self.evaluate(operand)?;
            mixed.varies |= fact.varies;
            mixed.may_come_from |= fact.may_come_from;
            operands[place.min(2)] = fact;
        }
        let [a, b, c] = operands;
        Some(match expr {
            Expr::Const(value) => Fact { low: LowBits::new(LowBits::MOST, *value), ..Fact::default() },
            Expr::Var(var) => (*self.known.get(var.0 as usize)?)?,
            Expr::Builtin(builtin, _) => {
                Fact { varies: matches!(builtin, Builtin::ThreadIdx | Builtin::Lane), ..mixed }
            }
            Expr::Binary(BinaryOp::Eq | BinaryOp::Ne | BinaryOp::Lt | BinaryOp::Le, ..) => {
                Fact { varies: mixed.varies, ..Fact::default() }
            }
            Expr::Binary(op, int, pair, _) => {
                let must_come_from = match op {
                    BinaryOp::Add | BinaryOp::And | BinaryOp::Or => a.must_come_from | b.must_come_from,
                    BinaryOp::Sub => a.must_come_from & !b.may_come_from,
                    _ => 0,
                };
                let low = a.low.apply(*op, b.low, crate::ir::fold::constant(&pair[1]));
                Fact {
                    low: LowBits::new(low.count.min(int.bits.into()), low.bits.into()),
                    words: words(int.bits),
                    must_come_from,
                    ..mixed
                }
            }
            Expr::Unary(UnaryOp::Cast, int, _) if int.bits >= 16 => Fact { words: words(int.bits), ..a },
            Expr::Select(_) => Fact { varies: mixed.varies, ..b.either(c) },
            Expr::Fused(..) => Fact { words: a.words.max(1), ..a },
            Expr::Float(op, format, ..) => {
                let words = if *format == Float::Double && op.gives_float() { 2 } else { 1 };
                Fact { varies: mixed.varies, is_float: op.gives_float(), words, ..Fact::default() }
            }
            Expr::Unary(..) | Expr::Opaque(..) => mixed,
        })
    }

    pub fn about(&self, expr: &Expr) -> Fact {
        self.evaluate(expr).unwrap_or(Fact { varies: true, words: 1, may_come_from: u64::MAX, ..Fact::default() })
    }

    /// The variable's own bit, if it has one.
    pub fn origin(&self, var: Var) -> u64 {
        self.origins[..self.origins.len() - 1].get(var.0 as usize).copied().unwrap_or(0)
    }
}
