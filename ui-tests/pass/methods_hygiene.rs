//! No prelude, every common name shadowed, and the block written by a `macro_rules!`.
#![deny(warnings)]
#![no_implicit_prelude]

mod facade {
    pub use ::torchpass as network;
}

#[allow(dead_code, non_camel_case_types, non_upper_case_globals, unused_macros)]
#[macro_use]
mod shadows {
    pub struct Box;
    pub struct Call;
    pub struct Context;
    pub struct Future;
    pub struct None;
    pub struct Ok;
    pub struct Option;
    pub struct Result;
    pub struct Send;
    pub struct Sized;
    pub struct Some;
    pub struct u8;
    pub const methods: () = ();
    pub const refs: () = ();
    pub const result: () = ();
    pub mod core {}
    pub mod std {}
    pub mod torchpass {}

    macro_rules! include_bytes { () => {}; }
    macro_rules! concat { () => {}; }
    macro_rules! env { () => {}; }
}

#[allow(unused_imports)]
use shadows::*;

macro_rules! counter {
    ($name:ident, $field:ident, $rpc:ident, $context:ty, $argument:ty, $target:ident, $step:expr) => {
        #[derive(::torchpass::Migratable, ::core::default::Default)]
        pub struct $name {
            #[sync]
            $field: $argument,
            pub scratch: ::core::option::Option<$argument>,
        }

        #[::torchpass::methods(crate = $crate::facade::network)]
        impl $name {
            #[rpc($target, permission = "count")]
            pub fn $rpc(&mut self, cx: $context, by: $argument) {
                if cx.is_host() {
                    let step = <$argument>::pow(by, 1);
                    self.$field += $step * step;
                }
            }

            #[host_task]
            async fn run(task: ::torchpass::HostTask<Self>) {
                task.with(|this, _| this.$field = $step).await;
            }
        }

        #[::torchpass::check(host, crate = $crate::facade::network)]
        pub fn double(counter: &mut $name) {
            counter.$field = <$argument>::pow(counter.$field, 1) * $step;
        }
    };
}

counter!(Counter, count, add, &mut ::torchpass::Context<'_>, u32, all, 1 + 1);

pub use ::torchpass as engine;

macro_rules! checked {
    ($function:item) => {
        #[::torchpass::check(host, crate = $crate::engine)]
        $function
    };
}

checked! {
    pub fn first(numbers: &mut (::core::ops::Range<::core::primitive::u8>,)) -> ::core::option::Option<::core::primitive::u8> {
        use ::core::iter::Iterator as _;
        numbers.0.next()
    }
}

fn main() {
    let mut counter = Counter { count: 3, scratch: ::core::option::Option::None };
    double(&mut counter);
    ::core::assert_eq!(counter.count, 6);
    let _: ::torchpass::Call<Counter> = Counter::add(1);
}
