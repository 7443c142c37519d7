//! Plain arrays with a lane for each of a batch of enemies.
//!
//! A loop over the lanes is written as if for one enemy, with choices but no branches, and the
//! compiler makes it take as many lanes at once as the processor can. Only exactly rounded
//! operations are used, so that every width gives the same bits.

use std::ops::Range;

use glam::Vec2;

/// Enough to fill the vectors, and few enough to stay in the first cache.
pub(crate) const BATCH: usize = 128;

/// The first `count` lanes, and those that share a vector with the last of them.
#[inline(always)]
pub(crate) fn lanes(count: usize) -> Range<usize> {
    0..count.next_multiple_of(8).min(BATCH)
}

/// A value in each lane, as an array for each of its numbers.
pub(crate) struct Lanes<T: Lane>(T::Arrays);

impl<T: Lane> Lanes<T> {
    pub const ZERO: Lanes<T> = Lanes(T::ZERO);

    #[inline(always)]
    pub fn get(&self, lane: usize) -> T {
        T::get(&self.0, lane)
    }

    #[inline(always)]
    pub fn set(&mut self, lane: usize, value: T) {
        value.set(&mut self.0, lane);
    }
}

impl<T: Lane> Default for Lanes<T> {
    fn default() -> Lanes<T> {
        Lanes::ZERO
    }
}

/// What a lane can hold. [`in_lanes`] implements it for a struct.
pub(crate) trait Lane: Copy {
    type Arrays;
    const ZERO: Self::Arrays;

    fn get(arrays: &Self::Arrays, lane: usize) -> Self;
    fn set(self, arrays: &mut Self::Arrays, lane: usize);
}

#[repr(align(64))]
pub(crate) struct Array<T>([T; BATCH]);

/// Each is stored in 32 bits, so that all fill a vector alike.
macro_rules! numbers {
    ($($type:ty as $stored:ty: $read:expr,)*) => {$(
        impl Lane for $type {
            type Arrays = Array<$stored>;
            const ZERO: Self::Arrays = Array([0 as $stored; BATCH]);

            #[inline(always)]
            fn get(array: &Self::Arrays, lane: usize) -> $type {
                $read(array.0[lane])
            }

            #[inline(always)]
            fn set(self, array: &mut Self::Arrays, lane: usize) {
                array.0[lane] = self.into();
            }
        }
    )*};
}

numbers! {
    f32 as f32: f32::from,
    u32 as u32: u32::from,
    bool as u32: |stored| stored != 0,
}

/// Lets a struct be kept in [`Lanes`]. It either declares the struct, or lists the fields of one.
macro_rules! in_lanes {
    ($(#[$doc:meta])* $vis:vis struct $name:ident {
        $($(#[$field_doc:meta])* $field_vis:vis $field:ident: $type:ty,)*
    }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Default)]
        $vis struct $name { $($(#[$field_doc])* $field_vis $field: $type,)* }
        $crate::base::lanes::in_lanes!($name { $($field: $type),* });
    };
    ($name:ident { $($field:ident: $type:ty),* }) => {
        const _: () = {
            use $crate::base::lanes::{Lane, Lanes};

            pub(crate) struct Arrays { $($field: Lanes<$type>,)* }

            impl Lane for $name {
                type Arrays = Arrays;
                const ZERO: Arrays = Arrays { $($field: Lanes::ZERO,)* };

                #[inline(always)]
                fn get(arrays: &Arrays, lane: usize) -> $name {
                    $name { $($field: arrays.$field.get(lane),)* }
                }

                #[inline(always)]
                fn set(self, arrays: &mut Arrays, lane: usize) {
                    $(arrays.$field.set(lane, self.$field);)*
                }
            }
        };
    };
}
pub(crate) use in_lanes;

in_lanes!(Vec2 { x: f32, y: f32 });

/// `yes` if the condition holds, and else `no`. Both are worked out first, so it takes no branch.
#[inline(always)]
pub(crate) fn choose<T>(condition: bool, yes: T, no: T) -> T {
    if condition { yes } else { no }
}

/// As `min`, `max` and `clamp`, but one instruction each, and alike in every build for a zero's sign.
#[inline(always)]
pub(crate) fn lesser(a: f32, b: f32) -> f32 {
    if a < b { a } else { b }
}

#[inline(always)]
pub(crate) fn greater(a: f32, b: f32) -> f32 {
    if a > b { a } else { b }
}

#[inline(always)]
pub(crate) fn clamped(value: f32, least: f32, most: f32) -> f32 {
    lesser(greater(value, least), most)
}

/// With libm, glam's own takes the lanes one by one.
#[inline(always)]
pub(crate) fn length_of(vector: Vec2) -> f32 {
    vector.length_squared().sqrt()
}

/// A vector's direction, or zero, and its length.
#[inline(always)]
pub(crate) fn split(vector: Vec2) -> (Vec2, f32) {
    let length = length_of(vector);
    (vector * choose(length > 1e-9, 1.0 / length, 0.0), length)
}

/// The vector, cut to a length if it is longer.
#[inline(always)]
pub(crate) fn at_most(vector: Vec2, length: f32) -> Vec2 {
    vector * (length / greater(length_of(vector), length))
}
