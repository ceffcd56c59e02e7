#![deny(warnings)]

mod without_the_prelude {
    #![no_implicit_prelude]

    #[derive(::torchpass::Migratable, ::core::default::Default)]
    #[migratable(alias = "Old")]
    pub struct Unit<T> {
        #[sync(on_change = changed)]
        pub value: T,
        #[sync]
        pub target: ::core::option::Option<::torchpass::Ref<Unit<u8>>>,
    }

    impl<T> Unit<T> {
        fn changed(&mut self, _: &mut ::torchpass::Context, _: T) {}
    }

    #[derive(::torchpass::RewriteRefs)]
    pub struct Squad(pub ::std::vec::Vec<::torchpass::ObjectId>);
}

#[allow(dead_code, non_camel_case_types, non_upper_case_globals, unused_macros)]
mod with_names_shadowed {
    struct Option;
    struct Some;
    struct Vec;
    struct Any;
    struct Send;
    struct Migratable;
    mod core {}
    mod std {}
    mod torchpass {}
    const value: () = ();
    const fields: () = ();
    const refs: () = ();
    macro_rules! panic {
        () => {};
    }

    #[derive(::torchpass::Migratable, ::torchpass::RewriteRefs, Default)]
    #[migratable(alias = "Old")]
    pub struct Unit {
        #[sync]
        pair: (u8, ::torchpass::PlayerId),
    }
}

mod with_the_crate_elsewhere {
    pub mod engine {
        pub use torchpass as net;
    }

    #[derive(engine::net::Migratable, engine::net::RewriteRefs, Default)]
    #[migratable(crate = engine::net)]
    pub struct Unit(#[sync] u8);
}

mod inside_a_macro {
    mod halves {
        pub fn to_wire(value: &f32) -> u8 {
            (value * 2.0) as u8
        }

        pub fn from_wire(halves: u8) -> f32 {
            f32::from(halves) / 2.0
        }
    }

    macro_rules! component {
        ($name:ident, $field:ident: $type:ty, $key:meta, $module:path, $hook:ident, $alias:literal) => {
            #[derive(torchpass::Migratable, torchpass::RewriteRefs, Default)]
            pub struct $name {
                #[sync($key, on_change = $hook, alias = $alias)]
                $field: $type,
                #[sync(with = $module)]
                size: f32,
            }

            impl $name {
                fn $hook(&mut self, _: &mut torchpass::Context, _: $type) {}
            }
        };
    }

    component!(Unit, friends: Vec<torchpass::PlayerId>, hidden, halves, changed, "allies");
}

fn name<T: torchpass::Migratable>() -> String {
    T::stable_name().into()
}

fn main() {
    assert_eq!(name::<without_the_prelude::Unit<u8>>(), "Unit<u8>");
    assert!(without_the_prelude::Squad(Vec::new()).0.is_empty());
    assert_eq!(name::<with_names_shadowed::Unit>(), "Unit");
    assert_eq!(name::<with_the_crate_elsewhere::Unit>(), "Unit");
    assert_eq!(name::<inside_a_macro::Unit>(), "Unit");
}
