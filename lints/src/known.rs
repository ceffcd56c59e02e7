//! What the lints know of other crates' functions and macros, by name.

use proc_macro2::Ident;
use syn::{Expr, ExprMethodCall, Macro, Token, punctuated::Punctuated};

use crate::syntax::{self, peel};

/// Whether a word of `list` is `name`. A word may start or end with a `*`.
fn is_listed(name: &Ident, list: &str) -> bool {
    let name = name.to_string();
    list.split_whitespace().any(|word| {
        word == name
            || word
                .strip_suffix('*')
                .is_some_and(|it| name.starts_with(it))
            || word.strip_prefix('*').is_some_and(|it| name.ends_with(it))
    })
}

/// Whether a method is known by its name to change its receiver.
pub(crate) fn mutates(call: &ExprMethodCall, result_is_dropped: bool) -> bool {
    const ALWAYS: &str = "*_mut append clear clone_from compare_exchange* copy_from_slice dedup* \
        drain entry extend_from_* fetch_add fetch_and fetch_max fetch_min fetch_or fetch_sub \
        fetch_update fetch_xor get_or_insert* insert pop pop_* push push_* remove retain shuffle \
        sort sort_* split_off swap_remove";
    const WITH_ARGUMENTS: &str = "set store swap";
    const WITHOUT_ARGUMENTS: &str = "take write";
    // These also name methods that return a changed copy, such as `str::replace`.
    const AS_A_STATEMENT: &str =
        "add extend fill replace reset resize reverse rotate_* set_* tick toggle truncate";

    let name = &call.method;
    is_listed(name, ALWAYS)
        || (result_is_dropped && is_listed(name, AS_A_STATEMENT))
        || match call.args.len() {
            0 => is_listed(name, WITHOUT_ARGUMENTS),
            _ => is_listed(name, WITH_ARGUMENTS),
        }
}

/// Whether a method is known by its name to leave its receiver as it is.
pub(crate) fn only_reads(method: &Ident) -> bool {
    const READERS: &str = "abs and_then as_* clamp clone cloned cmp contains contains_key copied delta* distance* elapsed* \
        expect filter first is_* iter keys last len length* map map_or* max min ok_or* or or_else then then_some \
        to_* unwrap* values";
    is_listed(method, READERS)
}

/// Whether so many of std's types have this method that its name says nothing of its receiver.
pub(crate) fn is_common(call: &ExprMethodCall) -> bool {
    only_reads(&call.method)
        || mutates(call, true)
        || is_listed(&call.method, "get next send spawn")
}

/// Whether a method may give something like a clock's reading.
pub(crate) fn gives_elapsed_time(call: &ExprMethodCall) -> bool {
    call.args.is_empty() && is_listed(&call.method, "elapsed*")
}

/// Whether a function reads this machine's clock.
pub(crate) fn reads_a_clock(path: &[String]) -> bool {
    matches!(path, [.., clock, now] if now == "now" && (clock == "Instant" || clock == "SystemTime"))
}

/// Whether a function gives random numbers, or their source, that no seed of the game's decides.
pub(crate) fn rolls_dice(path: &[String]) -> bool {
    match &Vec::from_iter(path.iter().map(String::as_str))[..] {
        ["rand" | "fastrand", name] => !syntax::is_capitalised(name),
        ["random" | "random_bool" | "random_range" | "rng" | "thread_rng"]
        | [.., "from_entropy" | "from_os_rng"]
        | [.., "Rng" | "ThreadRng", "new" | "default"] => true,
        _ => false,
    }
}

/// Whether one of Bevy's run conditions keeps a timer.
pub(crate) fn is_timed_condition(name: &Ident) -> bool {
    is_listed(
        name,
        "on_timer on_real_timer once_after_* repeating_after_*",
    )
}

/// Whether a method of Bevy's systems and sets only places them beside the ones that it is given.
pub(crate) fn orders_systems(method: &Ident) -> bool {
    is_listed(
        method,
        "after after_ignore_deferred ambiguous_with before before_ignore_deferred",
    )
}

/// Whether a method of Bevy's systems and sets gives them a condition.
pub(crate) fn adds_a_condition(method: &Ident) -> bool {
    is_listed(method, "run_if distributive_run_if")
}

/// Whether a method gives back the systems that it is called on.
pub(crate) fn configures_systems(method: &Ident) -> bool {
    orders_systems(method)
        || adds_a_condition(method)
        || is_listed(
            method,
            "chain chain_ignore_deferred in_set into_configs pipe",
        )
}

/// Whether writing to a method's result writes to its receiver.
pub(crate) fn gives_access(method: &Ident) -> bool {
    is_listed(method, "expect get lock try_lock unwrap unwrap_or_else")
}

/// Whether a method is known by its name to hand on a value made elsewhere, or to give plain data.
pub(crate) fn starts_no_work(method: &Ident) -> bool {
    const HANDS_ON: &str = "*_mut as_* clone expect into remove take unwrap*";
    const PLAIN: &str = "abs clamp cmp len max min now sender this to_owned to_string";
    is_listed(method, HANDS_ON) || is_listed(method, PLAIN)
}

/// Whether a function runs the work that it is given to its end, so that nothing is left waiting.
pub(crate) fn blocks(function: &Ident) -> bool {
    is_listed(function, "block_on now_or_never poll_once scope")
}

/// Whether `call` is `tokio::spawn` or one of its kin, by its path.
pub(crate) fn is_tokio_spawn(call: &Expr) -> bool {
    let Expr::Call(call) = call else { return false };
    let Expr::Path(function) = peel(&call.func) else {
        return false;
    };
    let mut names = function.path.segments.iter().map(|it| &it.ident);
    let kin = "spawn spawn_blocking spawn_local";
    names.next_back().is_some_and(|name| is_listed(name, kin))
        && names.next().is_some_and(|root| root == "tokio")
}

/// Whether `call` is `thread::spawn`, or the same through a `Builder`, by its path.
pub(crate) fn is_thread_spawn(call: &Expr) -> bool {
    let ends_with = |function: &Expr, wanted: [&str; 2]| matches!(peel(function), Expr::Path(it) if syntax::names(&it.path).ends_with(&wanted.map(String::from)));
    match call {
        Expr::Call(call) => ends_with(&call.func, ["thread", "spawn"]),
        Expr::MethodCall(spawn) if spawn.method == "spawn" && spawn.args.len() == 1 => {
            let mut builder = peel(&spawn.receiver);
            while let Expr::MethodCall(setting) = builder
                && is_listed(&setting.method, "name stack_size")
            {
                builder = peel(&setting.receiver);
            }
            matches!(builder, Expr::Call(new) if ends_with(&new.func, ["Builder", "new"]))
        }
        _ => false,
    }
}

/// Whether a call of another crate's function gives one of that crate's types, and not a pointer to one of the game's.
pub(crate) fn makes_its_own_type(call: &syn::ExprCall) -> bool {
    let Expr::Path(function) = peel(&call.func) else {
        return false;
    };
    match Vec::from_iter(function.path.segments.iter().map(|it| &it.ident))[..] {
        [.., ty, name] if syntax::is_capitalised(&ty.to_string()) => {
            is_listed(
                name,
                "bind builder connect create host* join* new open with_*",
            ) && !is_listed(ty, "Arc Box LazyCell LazyLock ManuallyDrop Pin Rc Self")
        }
        [root, _, ..] => root == "std" && call.args.is_empty(),
        _ => false,
    }
}

/// Whether a call ends the program.
pub(crate) fn exits(call: &Expr) -> bool {
    matches!(call, Expr::Call(call) if matches!(peel(&call.func), Expr::Path(function)
        if matches!(&syntax::names(&function.path)[..], [.., module, name] if module == "process" && (name == "exit" || name == "abort"))))
}

/// Whether a macro asks no more of its arguments than that it can show them.
pub(crate) fn formats(call: &Macro) -> bool {
    is_macro(
        call,
        "eprint eprintln format panic print println write writeln",
    )
}

/// Whether a macro writes to its first argument.
pub(crate) fn writes(call: &Macro) -> bool {
    is_macro(call, "write writeln")
}

/// Whether a method is one that `TimeUntil` or `TimeSince` is read by.
pub(crate) fn reads_a_timer(method: &Ident) -> bool {
    is_listed(method, "elapsed is_due remaining")
}

/// Whether a macro only shows its arguments to a person.
pub(crate) fn prints(call: &Macro) -> bool {
    is_macro(call, "dbg eprint eprintln panic print println")
}

fn is_macro(call: &Macro, list: &str) -> bool {
    let name = call.path.segments.last();
    name.is_some_and(|name| is_listed(&name.ident, list))
}

/// The condition that holds after this macro.
pub(crate) fn asserted(call: &Macro) -> Option<Expr> {
    let arguments = is_macro(call, "assert debug_assert ensure")
        .then(|| call.parse_body_with(Punctuated::<Expr, Token![,]>::parse_terminated));
    arguments?.ok()?.into_iter().next()
}

pub(crate) fn never_returns(call: &Macro) -> bool {
    is_macro(call, "bail panic todo unimplemented unreachable")
}

/// The arguments of a macro that is known to take plain expressions.
pub(crate) fn macro_arguments(call: &Macro) -> Option<Punctuated<Expr, Token![,]>> {
    let known = "assert assert_eq assert_ne dbg debug_assert debug_assert_eq debug_assert_ne \
        eprint eprintln format panic print println vec write writeln";
    is_macro(call, known)
        .then(|| call.parse_body_with(Punctuated::parse_terminated).ok())
        .flatten()
}
