//! Keeps the meaning of code that a `macro_rules!` wrote.

use std::mem;

use syn::{
    Expr, Type, TypeParen,
    visit_mut::{self, VisitMut},
};

/// Removes the invisible groups around `$fragments`, so that syn prints the parentheses they stood
/// for. rustc ignores such groups in a macro's output, and `2 * $sum` would change its value.
pub(crate) struct Ungroup;

impl VisitMut for Ungroup {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        visit_mut::visit_expr_mut(self, expr);
        if let Expr::Group(group) = expr
            && group.attrs.is_empty()
        {
            *expr = mem::replace(&mut group.expr, Expr::PLACEHOLDER);
        }
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::Group(group) = ty
            && matches!(&*group.elem, Type::TraitObject(object) if object.bounds.len() > 1)
        {
            *ty = Type::Paren(TypeParen {
                paren_token: Default::default(),
                elem: group.elem.clone(),
            });
        }
    }
}
