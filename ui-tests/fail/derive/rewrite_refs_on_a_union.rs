use torchpass::RewriteRefs;

#[derive(RewriteRefs)]
union Target {
    body: u32,
}

fn main() {}
