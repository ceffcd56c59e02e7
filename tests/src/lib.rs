//! Games and checks that the tests share.
