//! The same code, checked as host-only and not checked, must build and give the same results.
#![deny(warnings)]

use std::{
    cell::RefCell,
    collections::HashMap,
    fmt::{Debug, Display},
    mem::size_of_val,
    rc::Rc,
    sync::Mutex,
};

#[derive(Clone, Copy, Debug, Default)]
struct Point {
    x: i32,
    y: i32,
}

#[derive(Clone, Debug, Default)]
struct Named {
    name: String,
    at: Point,
    r#type: u8,
}

#[repr(C, packed)]
struct Packed {
    tag: u8,
    at: Point,
}

union Bits {
    at: Point,
    all: u64,
}

struct Loud<'a>(&'static str, &'a RefCell<Vec<&'static str>>);

impl Drop for Loud<'_> {
    fn drop(&mut self) {
        self.1.borrow_mut().push(self.0);
    }
}

fn loud<'a>(name: &'static str, log: &'a RefCell<Vec<&'static str>>) -> Loud<'a> {
    Loud(name, log)
}

const ORIGIN: Point = Point { x: 0, y: 0 };

/// Offers every type the names that probes use.
#[allow(dead_code)]
trait Greedy: Sized {
    fn and(self) {}
    fn answer(self) {}
    fn opposite(self) {}
    fn spend(self) {}
}

impl<T> Greedy for T {}

fn show(value: impl Debug) -> String {
    format!("{value:?}")
}

fn take(_: &Named, _: i32) {}

fn fatal(_: String) -> ! {
    panic!()
}

macro_rules! rebind {
    ($name:ident) => {
        let $name = (1, 2);
    };
}

macro_rules! fragments {
    ($(#[$check:meta])? $name:ident, $sum:expr, $negative:expr, $point:expr, $either:pat, $object:ty) => {
        $(#[$check])?
        fn $name() -> String {
            let shown: &$object = &(2 * $sum, $negative.pow(2), $sum as f32);
            let x = if $point.x == 0 { 3 - $sum } else { 0 };
            format!("{:?}", (shown, x, 2 * $sum, matches!(x, $either), stringify!($sum)))
        }
    };
}

fragments!(plain_fragments, 1 + 1, -3i32, Point { x: 0, y: 0 }, 1 | 2, dyn Debug + Send);
fragments!(
    #[torchpass::check(host)]
    checked_fragments, 1 + 1, -3i32, Point { x: 0, y: 0 }, 1 | 2, dyn Debug + Send
);

/// Its host checks name a field that this build does not have.
#[torchpass::check]
#[allow(dead_code)]
fn offline(named: &mut Named) {
    #[cfg(not(any()))]
    let hosting = true;
    #[cfg(any())]
    let hosting = named.session.is_host();
    if hosting {
        named.at.x = 1;
    }
    match named.at.x {
        #[cfg(any())]
        _ if !named.session.is_host() => {}
        _ => named.at.y = 2,
    }
    #[cfg(any())]
    if !named.session.is_host() {
        return;
    }
    named.at.x = 3;
}

macro_rules! both {
    ($($name:ident $body:block)*) => {
        fn main() {
            assert_eq!(plain_fragments(), checked_fragments());
            $({
                fn plain() -> String $body
                #[torchpass::check(host)]
                fn checked() -> String $body
                assert_eq!(plain(), checked(), stringify!($name));
            })*
        }
    };
}

both! {
    disjoint_captures {
        let mut named = Named::default();
        let name = &mut named.name;
        let mut step = || named.at.x += 1;
        step();
        name.push('a');
        let size = size_of_val(&step);
        let only_the_point = move || named.at.y;
        show((size, size_of_val(&only_the_point), named.name))
    }

    closures_that_stay_static_or_become_pointers {
        fn keep(run: impl FnOnce() -> String + 'static) -> String {
            run()
        }
        let named = Named::default();
        let pointer: fn(&Point) -> i32 = |point| i32::abs(point.x.pow(2));
        keep(|| named.name) + &show(pointer(&ORIGIN))
    }

    moves_and_partial_moves {
        let mut named = Named::default();
        drop(named.name);
        named.at.x = 4;
        named.name = String::from("back");
        let late: Point;
        late = named.at;
        let boxed = Box::new(named);
        let name = boxed.name;
        show((late.x, name, boxed.at.y, boxed.r#type))
    }

    live_borrows {
        let mut named = Named::default();
        let x = &mut named.at.x;
        named.at.y = 2;
        *x = 1;
        let mut list = vec![named];
        list.push(list[0].clone());
        list.insert(list.len(), Named::default());
        (list[0].at.x, list[1].at.y) = (5, 6);
        show(list)
    }

    types_settled_later {
        let number = "7".parse().unwrap();
        let list = [1u8, 2].into_iter().collect();
        let mut queue = Vec::new();
        for step in 0..3 {
            if queue.len() > 1 {
                queue.remove(0);
            }
            queue.push(step);
        }
        let named = Default::default();
        (take(&named, 0), take(&named, named.at.x));
        let other = Default::default();
        let read = || {
            take(&other, 0);
            other.at.x
        };
        let sum = std::ops::Add::add(1, 2);
        let least = [1, 2].iter().map(|it| -it).min().unwrap();
        let typed: (u16, Vec<u8>) = (number, list);
        show((typed, queue, read(), sum, least))
    }

    coercions_and_expected_types {
        fn apply(run: Box<dyn Fn(&str) -> usize>) -> usize {
            run("four")
        }
        fn text(value: Option<&str>, shown: &dyn Display) -> String {
            format!("{value:?}{shown}")
        }
        let owned = String::from("a");
        let cell: Rc<RefCell<dyn Debug>> = Rc::new(RefCell::new(1));
        let slice: Box<[u8]> = Box::new([1, 2]);
        let mut all: Vec<Box<dyn Debug>> = Vec::new();
        all.push(Box::new(apply(Box::new(|word| word.len()))));
        all.push(Box::new(text(Some(std::convert::identity(&owned)), owned.trim().as_bytes().first().unwrap())));
        let mut closures = Vec::new();
        closures.push(|| 1);
        show((cell, slice, all, closures[0]()))
    }

    temporaries_and_drop_order {
        let log = RefCell::new(Vec::new());
        {
            let _kept = &loud("extended", &log).0;
            let _wrapped = Some(&loud("in a constructor", &log));
            let _ = loud("ignored", &log);
            loud("statement", &log);
            let _length = usize::min(loud("first", &log).0.len(), loud("second", &log).0.len());
            match loud("scrutinee", &log) {
                it if it.0.is_empty() => {}
                it => it.1.borrow_mut().push(loud("arm", &RefCell::default()).0),
            }
            log.borrow_mut().push("end");
        }
        let lock = Mutex::new(Named::default());
        lock.lock().unwrap().name.drain(..);
        lock.lock().unwrap().at.x += 1;
        let promoted: &'static Option<usize> = Option::unwrap(Some(&Some(size_of::<u8>())));
        show((log, lock, promoted))
    }

    side_effects_happen_once {
        let mut calls = 0;
        let mut next = || {
            calls += 1;
            Point { x: calls, y: 0 }
        };
        next();
        let x = next().x + i32::abs(next().y);
        show((x, calls))
    }

    unusual_places {
        let mut packed = Packed { tag: 1, at: ORIGIN };
        packed.at.x = 2;
        let mut bits = Bits { all: 0 };
        bits.at.x = 3;
        let mut point = ORIGIN;
        let raw = &raw mut point;
        let read = || unsafe { bits.at.x + (*raw).y + bits.all as i32 };
        let mut nested = ((1, 2), 3);
        nested.0.1 = ORIGIN.x;
        show((packed.tag, { packed.at.x }, read(), nested))
    }

    generics_and_nested_items {
        fn first<T: Default + Debug, const N: usize>(pair: &mut (T, [u8; N])) -> String {
            pair.0 = T::default();
            show(&pair.0)
        }
        const fn double(point: Point) -> i32 {
            let x = i32::abs(point.x);
            x * 2
        }
        struct Tail<T: ?Sized> {
            count: u8,
            rest: T,
        }
        let tail: &mut Tail<[u8]> = &mut Tail { count: 0, rest: [1] };
        tail.count += tail.rest[0];
        let array = [const { i32::abs(double(ORIGIN)) }; usize::pow(usize::pow(1, 1), 2)];
        first(&mut (1.5, [0; 2])) + &show((array, tail.count))
    }

    macros_and_cfg {
        let named = Named::default();
        let shadowing = || {
            rebind!(named);
            named.0
        };
        #[cfg(any())]
        {
            named.missing = 1;
        }
        #[cfg(any())]
        take(&named, named.missing);
        let list = [
            #[cfg(any())]
            named.missing,
            named.at.x,
        ];
        let picked = match list[0] {
            #[cfg(any())]
            1 => named.missing,
            _ => named.at.y,
        };
        assert_eq!(named.at.x, 0, "{name}", name = named.name);
        show((shadowing(), picked, stringify!(named.missing = 1)))
    }

    statements_with_patterns_inside {
        let mut list = Vec::new();
        list.push(match ORIGIN {
            Point { x: 0, y } => y,
            other => other.x,
        });
        show(list)
    }

    a_generic_component_settled_later {
        #[derive(torchpass::Migratable, Default)]
        #[torchpass(allow(TP001))]
        struct Pool<T> {
            spare: Vec<T>,
        }
        let mut pool = Pool::default();
        pool.spare.push(ORIGIN);
        show(pool.spare)
    }

    a_wrapper_whose_target_is_settled_later {
        let wrapper = std::panic::AssertUnwindSafe(Default::default());
        take(&wrapper.0, 0);
        let direct: u8 = std::panic::AssertUnwindSafe::default().0;
        show((wrapper.at, direct))
    }

        methods_of_fields {
        struct Holder<'a> {
            text: &'a str,
            numbers: std::ops::Range<u8>,
            boxed: Box<Point>,
            lock: Mutex<Named>,
        }
        fn x_of(point: &Point) -> i32 {
            point.x
        }
        fn finder<'a>(holder: &Holder<'a>) -> impl Fn() -> Option<usize> + use<'a> {
            let text = holder.text;
            move || text.find('b')
        }
        trait Twice {
            fn twice(&self) -> Box<Point>;
        }
        impl Twice for Point {
            fn twice(&self) -> Box<Point> {
                Box::new(Point { x: self.x * 2, y: 0 })
            }
        }
        let mut holder: Holder = Holder { text: "1 b", numbers: 0..9, boxed: Box::default(), lock: Mutex::default() };
        let later = holder.text.split_at(1).0.parse().unwrap();
        let parsed = holder.text.parse().unwrap_or(later);
        let boxed = &mut holder.boxed;
        let mut skip = || holder.numbers.nth(1);
        let size = size_of_val(&skip);
        boxed.x = i32::from(skip().unwrap());
        let shown_in_a_closure = [1].map(|it| format!("{:?} {it}", holder.text.find('b')));
        assert!(matches!(Some(3), Some(holder) if holder > 0) && shown_in_a_closure.len() == 1);
        let words = holder.text.split(|it| it == ' ').count();
        let shown: &dyn Debug = &holder.text.trim();
        let name: &str = &holder.lock.lock().unwrap().name.repeat(2);
        let typed: (u16, Box<dyn Debug>) = (parsed, holder.boxed.twice());
        show((typed, size, words, shown, name, x_of(&holder.boxed.twice()), finder(&holder)()))
    }

    patterns {
        fn named() -> Named {
            Named::default()
        }
        let mut all = vec![named()];
        let Named { name, at: Point { x, .. }, .. } = &mut all[0];
        let all = 1;
        name.push('a');
        *x += all;
        let Named { mut r#type, .. } = named();
        let named = &mut Some((0, Named::default()));
        r#type += 1;
        if let Some((.., Named { at, .. })) = named {
            let mut step = || at.y += 1;
            step();
        }
        let std::ops::Range { ref mut start, .. } = 1..2;
        *start += 1u8;
        show((name, x, r#type, named, start))
    }

    variants_and_unions_in_patterns {
        use std::collections::hash_map::Entry::{Occupied, Vacant};
        enum Order {
            Move(Vec<u8>, u8),
            Hit { list: Vec<u8> },
        }
        use Order::*;
        let mut map = HashMap::from([(1, vec![0u8])]);
        match map.entry(1) {
            Occupied(found) => found.into_mut().push(1),
            Vacant(free) => drop(free.insert(Vec::new())),
        }
        let mut lengths = Vec::new();
        for order in &mut [Move(Vec::new(), 2), Hit { list: Vec::new() }] {
            match order {
                Move(list, step) => list.push(*step),
                Hit { list } => list.extend([1, 2]),
            }
            let (Move(list, _) | Hit { list }) = order;
            lengths.push(list.len());
        }
        let mut bits = Bits { all: 0 };
        let x = unsafe {
            let Bits { at } = &mut bits;
            at.x = 5;
            bits.at.x
        };
        show((map, lengths, x))
    }

    control_flow {
        let mut map = HashMap::from([(1, Named::default())]);
        let found = 'search: {
            while let Some(named) = map.get_mut(&1)
                && named.at.x < 3
                && let Some(step) = named.at.y.checked_add(1)
            {
                named.at.x += step;
                if named.at.x == 2 {
                    break 'search named.at;
                }
            }
            fatal(format!("never"));
        };
        let Some(named) = map.get(&1) else {
            fatal(String::new());
        };
        let x = if found.x > 0 { named.at.x } else { fatal(String::new()) };
        match Some(found) {
            Some(found) if found.y == 0 => show(found.x + x),
            _ => fatal(String::new()),
        }
    }

    futures_keep_their_size_and_stay_send {
        #[allow(dead_code)]
        struct Wide(Rc<()>, [u8; 64]);
        fn size(future: impl Future + Send) -> usize {
            size_of_val(&future)
        }
        fn block_on<T>(value: T) -> T {
            value
        }
        let mut named = Named::default();
        let name = &named.name;
        block_on(show((name, size(async {
            named.at.x = async { 1 }.await;
            named.at.y += 1;
        }))))
    }
}
