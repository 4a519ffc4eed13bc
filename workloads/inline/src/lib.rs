//! One attribute that inlines the parts of a kernel.
//!
//! The host keeps a simulated processor's clock in its own registers only within one function. A
//! call in a hot loop sends it back to memory, and the compiler takes charged operations for too
//! large to inline by itself.

use proc_macro::{Delimiter, Group, TokenStream, TokenTree};

/// The functions of `cellsim_core::program` that repeat a closure as straight-line code.
const UNROLLERS: [&str; 3] = ["unroll", "unrolled", "each"];
const QUALIFIERS: [&str; 4] = ["pub", "const", "async", "unsafe"];

/// Always inlines every function of an `impl` or a function, and every closure that they give to
/// `unroll`, `unrolled` or `each`. A function with an `inline` attribute of its own keeps that.
///
/// The code keeps its lines and columns, by which the simulator tells branches apart.
///
/// ```
/// use cellsim_inline::inlined;
///
/// struct Sum(u32);
///
/// #[inlined]
/// impl Sum {
///     fn add(&mut self, word: u32) {
///         self.0 += word;
///     }
///
///     #[inline(never)]
///     fn add_all(&mut self, words: &[u32]) {
///         words.iter().for_each(|word| self.add(*word));
///     }
/// }
/// ```
#[proc_macro_attribute]
pub fn inlined(arguments: TokenStream, item: TokenStream) -> TokenStream {
    assert!(arguments.is_empty(), "`inlined` takes no arguments");
    mark(item)
}

fn mark(code: TokenStream) -> TokenStream {
    let (mut marked, mut unrolls) = (Vec::new(), false);
    let mut tokens = code.into_iter().peekable();
    while let Some(mut token) = tokens.next() {
        if let TokenTree::Group(group) = &mut token {
            let are_arguments = group.delimiter() == Delimiter::Parenthesis;
            *group = mark_group(group, are_arguments && std::mem::take(&mut unrolls));
        } else if is_one_of(&token, &UNROLLERS) {
            unrolls = true;
        } else if is_one_of(&token, &[";", "=", "."]) {
            unrolls = false;
        } else if is_one_of(&token, &["fn"]) && matches!(tokens.peek(), Some(TokenTree::Ident(_))) {
            mark_function(&mut marked);
        }
        marked.push(token);
    }
    marked.into_iter().collect()
}

fn mark_group(group: &Group, is_unrolled: bool) -> Group {
    let marks_closure = is_unrolled && starts_with(group, &["|", "move"]);
    let mut inside = if marks_closure { attribute() } else { TokenStream::new() };
    inside.extend(mark(group.stream()));
    let mut marked = Group::new(group.delimiter(), inside);
    marked.set_span(group.span());
    marked
}

/// Adds the attribute to the function whose `fn` comes after `before`.
fn mark_function(before: &mut Vec<TokenTree>) {
    let is_qualifier = |token: &&TokenTree| match token {
        TokenTree::Group(group) => group.delimiter() == Delimiter::Parenthesis,
        _ => is_one_of(token, &QUALIFIERS),
    };
    let start = before.len() - before.iter().rev().take_while(is_qualifier).count();
    let mut attributes = before[..start].rchunks(2).map_while(|pair| match pair {
        [hash, TokenTree::Group(body)] if is_one_of(hash, &["#"]) => Some(body),
        _ => None,
    });
    if !attributes.any(|body| starts_with(body, &["inline"])) {
        before.splice(start..start, attribute());
    }
}

fn attribute() -> TokenStream {
    "#[inline(always)]".parse().expect("an attribute")
}

fn starts_with(group: &Group, words: &[&str]) -> bool {
    group.stream().into_iter().next().is_some_and(|first| is_one_of(&first, words))
}

fn is_one_of(token: &TokenTree, words: &[&str]) -> bool {
    !matches!(token, TokenTree::Group(_)) && words.contains(&token.to_string().as_str())
}
