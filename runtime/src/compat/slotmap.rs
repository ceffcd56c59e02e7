/// Makes keys declared with `slotmap::new_key_type!` into [`Handle`](crate::Handle)s.
///
/// ```
/// slotmap::new_key_type! { struct BodyKey; }
/// torchpass::slotmap_handles!(BodyKey);
/// ```
#[macro_export]
macro_rules! slotmap_handles {
    ($($key:ty),+ $(,)?) => {$(
        impl $crate::RewriteRefs for $key {
            fn rewrite_refs(&mut self, refs: &mut $crate::RefRewriter<'_>) {
                refs.handle(self);
            }
        }

        $crate::__private::inventory::submit!($crate::__private::HandleType::of::<$key>());

        impl $crate::Handle for $key {
            fn null() -> Self {
                <Self as $crate::__private::slotmap::Key>::null()
            }

            fn to_bits(self) -> u64 {
                $crate::__private::slotmap::Key::data(&self).as_ffi()
            }

            fn from_bits(bits: u64) -> Self {
                ::core::convert::From::from($crate::__private::slotmap::KeyData::from_ffi(bits))
            }

            // The low half is the index. The high half is the version, which slotmap makes odd.
            fn ordinal(self) -> ::core::option::Option<u32> {
                let index = $crate::Handle::to_bits(self) & 0xffff_ffff;
                ::core::convert::TryFrom::try_from(index).ok()
            }
        }
    )+};
}

slotmap_handles!(slotmap::DefaultKey);
