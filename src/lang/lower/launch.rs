//! Launches, and the passes over the kernels that they name.

use super::names::Binding;
use super::overload::Callee;
use super::storage::Facts;
use super::template::Generic;
use super::value::{Operand, Place, Region, Scalar, Tag, Value};
use super::{Body, Lowerer, fold};
use crate::collect::Collect;
use crate::diagnostic::Severity;
use crate::ir::{Dialect, Expr, Kernel, Launch, Settings, Step, Stmt, Var};
use crate::lang::types::{LONG, Qualifiers, Type};
use crate::lang::{Fallible, ast, limits};
use crate::sort::sort;
use std::rc::Rc;

impl Lowerer {
    pub(super) fn step(&mut self, step: Step) -> Fallible<()> {
        if self.body.dialect.is_some() || !self.folding {
            return self.fail("this belongs at the top level, outside any kernel");
        }
        if self.program.steps.len() == limits::STEPS {
            return self.fail_with(
                format!("a pattern has at most {} launches", limits::STEPS),
                "the caches settle after a few",
            );
        }
        self.program.steps.push(step);
        Ok(())
    }

    #[inline(never)]
    pub(super) fn launch(&mut self, launch: &ast::Launch) -> Fallible<()> {
        if self.body.dialect.is_some() || !self.folding {
            return self.fail_with("launches from inside a kernel are not supported", "launch it at the top level");
        }
        if let Some(entry) = self.entry_named(&launch.kernel)? {
            return self.launch_entry(launch, &entry);
        }
        let (name, mut found) = (&launch.kernel.last.name, self.candidates(&launch.kernel)?);
        if found.is_empty() {
            return self.unknown("kernel", &launch.kernel);
        }
        let mut explicit = self.generics(&launch.kernel.last)?;
        // A variable or a parameter may hold the kernel.
        if let Some(
            Binding::Place(Place { ty: Type::Struct(id), .. }) | Binding::Constant(Value { ty: Type::Struct(id), .. }),
        ) = found.first()
        {
            (found, explicit) = (self.structs[*id].functions.clone(), self.structs[*id].arguments.clone());
        }
        let is_kernel =
            |binding: &Binding| matches!(binding, Binding::Function(function, _) if function.kernel.is_some());
        // A host function often has the name of the kernel, in another namespace, that it launches.
        if !found.iter().any(is_kernel) {
            found = self.visible(&name.text).cloned().collect_vec();
        }
        found.retain(is_kernel);
        if found.is_empty() {
            return self.fail_with(format!("`{}` is not a kernel", name.text), "a kernel is declared `__global__`");
        }
        let mut operands = self.arguments(&launch.arguments, &[])?;
        if let (true, [Operand::Value(pointers)], Binding::Function(kernel, _)) =
            (self.frame.in_prelude, &operands[..], &found[0])
        {
            operands = self.pointed_arguments(pointers.clone(), kernel, &explicit)?;
        }
        let callee = self.choose_overload(&found, &explicit, &operands.iter().collect_vec())?;
        let (mut grid, block, dynamic_shared_bytes) =
            self.configuration(&launch.configuration, callee.function.kernel)?;
        if callee.function.kernel == Some(Dialect::Ascend) {
            grid[1] = self.cores_of(&callee.function)?.iter().sum();
        }
        let outer = self.open_frame(callee.function.name.span, None);
        let arguments = self.launch_arguments(&callee, operands.clone());
        self.close_frame(outer);
        let (arguments, kernel) = (arguments?, self.kernel(&callee)?);
        if self.is_rehearsing() {
            self.note_tiles(kernel, grid[0], &arguments);
            return self.record_launch(launch, &callee, &explicit, operands);
        }
        let settings = self.settings_for(&|other| other == &*callee.function.name.text);
        self.step(Step::Launch(Launch {
            kernel,
            span: self.site.span,
            grid,
            block,
            dynamic_shared_bytes,
            arguments,
            settings,
        }))
    }

    /// The arguments of `cudaLaunchKernel`, which come as an array of pointers to them.
    fn pointed_arguments(
        &mut self,
        pointers: Value,
        kernel: &ast::Function,
        explicit: &[Generic],
    ) -> Fallible<Vec<Operand>> {
        let outer = self.open_frame(kernel.name.span, None);
        let generics =
            self.define_generics(&kernel.generics.parameters, explicit.iter().cloned().map(Some).collect_vec());
        let parameters = generics.and_then(|_| self.parameter_types(kernel));
        self.close_frame(outer);
        let mut arguments = Vec::new();
        for (position, (_, ty, _)) in parameters?.into_iter().enumerate() {
            let pointer = self.element(Operand::Value(pointers.clone()), Value::constant(LONG, position as i64))?;
            let pointer = self.convert(pointer, &ty.pointer(Qualifiers::default()))?;
            let argument = self.dereference(pointer)?;
            arguments.push(Operand::Value(self.load(argument, &[])?));
        }
        Ok(arguments)
    }

    /// The settings in force for the kernel that answers to a name.
    pub(super) fn settings_for(&mut self, is_called: &dyn Fn(&str) -> bool) -> Settings {
        self.work += self.host.preferences.len() + self.host.launched.len();
        let own = self.host.preferences.iter().filter(|entry| is_called(&entry.0.text));
        own.fold(self.host.settings, |others, (_, own)| Settings {
            cache_config: own.cache_config.or(others.cache_config),
            registers: own.registers.or(others.registers),
            shared_carveout: own.shared_carveout.or(others.shared_carveout),
            ..others
        })
    }

    /// The grid, the block and the dynamic shared memory.
    pub(super) fn configuration(
        &mut self,
        parts: &[ast::Expr],
        dialect: Option<Dialect>,
    ) -> Fallible<([u32; 3], [u32; 3], u32)> {
        match (dialect, parts) {
            (Some(Dialect::Ascend), [cores, rest @ ..]) if rest.len() < 3 => {
                Ok((self.dimensions(cores, "the number of blocks")?, [1; 3], 0))
            }
            (Some(Dialect::Ascend), _) => {
                self.fail("an Ascend launch takes `<<<blocks>>>` or `<<<blocks, nullptr, stream>>>`")
            }
            (_, [grid, block, rest @ ..]) if rest.len() < 3 => {
                let shared = rest.first().map_or(Ok(0), |bytes| self.integer(bytes))?;
                let Ok(shared) = u32::try_from(shared) else {
                    return self.fail(format!("a block cannot have {shared} bytes of shared memory"));
                };
                if rest.get(1).is_some_and(|stream| stream.name().is_some()) {
                    self.remark(Severity::Note, "streams are not modelled: launches run one after another");
                }
                Ok((self.dimensions(grid, "the grid")?, self.dimensions(block, "the block")?, shared))
            }
            _ => self.fail("a launch takes `<<<grid, block>>>` or `<<<grid, block, shared_bytes>>>`"),
        }
    }

    fn dimensions(&mut self, expr: &ast::Expr, what: &str) -> Fallible<[u32; 3]> {
        let mut value = self.value(expr)?;
        let outer = self.enter(expr, expr.span)?;
        if value.ty.is_number() {
            value = self.convert(Operand::Value(value), &LONG)?;
        } else if !matches!(&*self.layouts.name(&value.ty), "dim3" | "uint3") {
            return self.mismatch("a number or a `dim3`", &value.ty);
        }
        let mut sizes = [1; 3];
        for (size, part) in sizes.iter_mut().zip(value.parts) {
            *size = match part.expr {
                Expr::Const(count @ 1..=0x7fff_ffff) => count as u32,
                Expr::Const(count) => {
                    return self
                        .fail(format!("{what} must be from 1 to 2147483647 in each dimension, but this is {count}"));
                }
                _ => return self.not_constant(),
            };
        }
        self.site = outer;
        Ok(sizes)
    }

    /// The type that a kernel's parameter is passed as.
    pub(super) fn parameter_type(&mut self, parameter: &ast::Variable) -> Fallible<(Type, Qualifiers)> {
        if parameter.ty.reference && !parameter.ty.qualifiers.constant {
            self.point_at(parameter.name.span);
            return self.fail("a kernel's parameter cannot be a reference, unless it is `const`");
        }
        Ok(match self.resolve_type(&parameter.ty, None)? {
            (Type::Array(element, _), qualifiers) => (Type::Pointer(element, qualifiers), Qualifiers::default()),
            other => other,
        })
    }

    /// Each parameter with its type, and a pack once for each of its elements.
    fn parameter_types<'a>(
        &mut self,
        kernel: &'a ast::Function,
    ) -> Fallible<Vec<(&'a ast::Variable, Type, Qualifiers)>> {
        let mut all = Vec::new();
        for parameter in &kernel.parameters {
            let mut add =
                |this: &mut Self| this.parameter_type(parameter).map(|(ty, own)| all.push((parameter, ty, own)));
            match &parameter.pack {
                Some(words) => self.expand(words, &mut add)?,
                None => add(self)?,
            }
        }
        Ok(all)
    }

    fn launch_arguments(&mut self, callee: &Callee, operands: Vec<Operand>) -> Fallible<Vec<Option<i64>>> {
        self.define_callee_generics(callee)?;
        let (mut operands, mut arguments) = (operands.into_iter(), Vec::new());
        for (parameter, ty, _) in self.parameter_types(&callee.function)? {
            let operand = match (operands.next(), &parameter.value) {
                (None, Some(default)) => self.operand(default)?,
                (given, _) => given.unwrap_or(Operand::List(Vec::new())),
            };
            for part in self.coerce(operand, &ty)?.parts {
                if !matches!(part.region(), Region::Global { .. }) {
                    return self.fail_with(
                        format!("`{}` is given host memory", parameter.name.text),
                        "declare it as a buffer, as in `buffer float x[1024];`",
                    );
                }
                arguments.push(fold::constant(&part.expr));
            }
        }
        Ok(arguments)
    }

    /// The kernel's number in the program. It is lowered the first time.
    pub(super) fn kernel(&mut self, callee: &Callee) -> Fallible<usize> {
        let (function, is_same) = (&callee.function, |other: &Callee| {
            Rc::ptr_eq(&other.function, &callee.function) && other.generics == callee.generics
        });
        if let Some((_, number)) = self.host.launched.iter().find(|(other, _)| is_same(other)) {
            return Ok(*number);
        }
        let host = std::mem::take(&mut self.body);
        let mut bounds = [None; 2];
        let lowered = self.until_settled(function.kernel, &mut |lowerer| {
            lowerer.point_at(function.name.span);
            lowerer.body.cores = lowerer.cores_of(function)?;
            lowerer.bind_parameters(callee)?;
            lowerer.body.parameter_arrays = lowerer.body.arrays.len();
            bounds = [0, 1].map(|place| lowerer.launch_bound(function.launch_bounds.get(place)?));
            lowerer.run_body(function)?;
            Ok((std::mem::take(&mut lowerer.out), Expr::Const(0)))
        });
        let Body { variables, arrays, dialect, restricted, .. } = std::mem::replace(&mut self.body, host);
        let mut restricted = Vec::from_iter(restricted);
        sort(&mut restricted);
        let (body, _) = lowered?;
        let (name, dialect) = (function.name.text.to_string(), dialect.unwrap_or(Dialect::Cuda));
        self.program.kernels.push(Kernel {
            name,
            span: function.name.span,
            dialect,
            variables: variables.len() as u32,
            arrays,
            body,
            optimised: false,
            origins: Default::default(),
            max_threads: bounds[0],
            min_blocks: bounds[1],
            registers: None,
            restricted,
        });
        self.host.launched.push((callee.clone(), self.program.kernels.len() - 1));
        Ok(self.program.kernels.len() - 1)
    }

    /// A bound that names something from a missing header is no reason to stop.
    pub(super) fn launch_bound(&mut self, bound: &ast::Expr) -> Option<u32> {
        u32::try_from(self.integer(bound).ok()?).ok().filter(|&bound| bound > 0)
    }

    fn bind_parameters(&mut self, callee: &Callee) -> Fallible<()> {
        self.define_callee_generics(callee)?;
        let mut values = Vec::new();
        for (_, ty, own) in self.parameter_types(&callee.function)? {
            let read_only = own.restrict && matches!(ty, Type::Pointer(_, Qualifiers { constant: true, .. }));
            let tag = if ty.is_pointer() { Tag::Points(Region::Global { read_only }) } else { Tag::None };
            if own.restrict && ty.is_pointer() {
                self.body.restricted.insert(Var(self.body.variables.len() as u32));
            }
            let parts =
                self.leaves(&ty)?.iter().map(|_| Scalar { expr: Expr::Var(self.variable(true)), tag }).collect_vec();
            values.push(Value { ty, parts });
        }
        let mut values = values.into_iter().map(Operand::Value);
        for parameter in &callee.function.parameters {
            match parameter.pack {
                Some(_) => self.bind_pack(parameter, values.by_ref().collect_vec())?,
                None => values.next().into_iter().try_for_each(|value| self.bind(parameter, value))?,
            }
        }
        Ok(())
    }

    /// Repeats a pass in a fresh body until it learns nothing new; `self.body` is then that pass's.
    pub(super) fn until_settled(
        &mut self,
        dialect: Option<Dialect>,
        pass: &mut dyn FnMut(&mut Self) -> Fallible<Lowered>,
    ) -> Fallible<Lowered> {
        let (site, statements, out) = (self.site, self.statements, std::mem::take(&mut self.out));
        self.facts = Facts::default();
        loop {
            (self.body, self.out, self.statements) =
                (Body { dialect, first_object: self.objects.len(), ..Body::default() }, Vec::new(), statements);
            let outer = self.open_frame(site.span, None);
            self.folding = false;
            let result = pass(self);
            (self.folding, self.site) = (true, site);
            self.close_frame(outer);
            // An error may come from a guess that this pass has since disproved.
            if !std::mem::take(&mut self.facts.changed) || self.work > limits::WORK {
                self.out = out;
                return result.and_then(|lowered| self.deepen().map(|site| self.site = site).map(|()| lowered));
            }
        }
    }
}

/// Statements, and the value that they leave.
pub type Lowered = (Vec<Stmt>, Expr);
