use super::graph::{Edge, Graph};
use super::model::{INPUTS, Model};
use super::read::{self, EdgeRates, Program};
use super::search::{Found, Limits, Method, Search, Stop};
use super::synthetic::Shape;
use super::trials::{self, Purpose, Trial, length, solve};
use super::{execution, training};
use cellsim_core::{Machine, Options};
use cellsim_files::Text;

const METHODS: [Method; 4] = [Method::Exact, Method::Girkar, Method::Heuristic, Method::Neural];

/// The critical path by repeated relaxation of a matrix, or none if the groups form a cycle.
fn plain_critical_path(graph: &Graph, groups: &[usize]) -> Option<u64> {
    let count = groups.iter().max().map_or(0, |last| last + 1);
    let (mut costs, mut links) = (vec![0; count], vec![vec![None; count]; count]);
    groups.iter().zip(&graph.costs).for_each(|(&group, cost)| costs[group] += cost);
    for edge in graph.edges.iter().filter(|edge| groups[edge.from] != groups[edge.to]) {
        *links[groups[edge.from]][groups[edge.to]].get_or_insert(0) += edge.cost;
    }
    let mut finish: Vec<Option<u64>> = vec![None; count];
    for to in (0..count).cycle().take(count * count) {
        let mut arrivals = (0..count).filter_map(|from| Some((finish[from], links[from][to]?)));
        let start = arrivals.try_fold(0, |start, (end, cost)| Some(u64::max(start, end? + cost)));
        finish[to] = start.map(|start| start + costs[to]);
    }
    finish.into_iter().try_fold(0, |longest, end| Some(end?.max(longest)))
}

/// Tries every set partition that extends `groups`.
fn brute_force(graph: &Graph, groups: &mut Vec<usize>) -> u64 {
    if groups.len() == graph.len() {
        return plain_critical_path(graph, groups).unwrap_or(u64::MAX);
    }
    let fresh = groups.iter().max().map_or(0, |last| last + 1);
    let extend = |group| {
        groups.push(group);
        let best = brute_force(graph, groups);
        groups.pop();
        best
    };
    (0..=fresh).map(extend).min().unwrap()
}

/// Small graphs in shuffled order, with zeros, ties, dense edges and costs beyond 32 bits.
fn awkward_graph(seed: u64) -> Graph {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut names: Vec<usize> = (0..random.usize(1..=8)).collect();
    random.shuffle(&mut names);
    let unit = [1, 1, (1 << 32) - 1, 1 << 40][random.usize(..4)];
    let [node_most, edge_most] = [(); 2].map(|()| [2, 10, 100][random.usize(..3)]);
    let density = random.f64();
    let cost = |random: &mut fastrand::Rng, most: u64| {
        random.u64(..most) * unit + random.u64(..unit.min(3))
    };
    let (costs, mut edges) =
        (names.iter().map(|_| cost(&mut random, node_most)).collect(), Vec::new());
    for (place, &from) in names.iter().enumerate() {
        for &to in &names[place + 1..] {
            if random.f64() < density {
                edges.push(Edge { from, to, cost: cost(&mut random, edge_most) });
            }
        }
    }
    Graph::new(costs, edges).unwrap()
}

fn checked(spes: usize) -> Options {
    let mut options = Options::simulated(Machine::default(), spes);
    options.strict = true;
    options
}

fn search(graph: &Graph, method: Method, limits: Limits, options: &Options) -> Found {
    let network = Model::shipped().unwrap().network;
    let search = Search { network: Some(&network), limits, ..Search::new(graph, method) };
    search.run(options).result.unwrap()
}

#[test]
fn every_method_agrees_with_brute_force_on_every_back_end() {
    for seed in 0..240 {
        let graph = awkward_graph(seed);
        let optimum = brute_force(&graph, &mut Vec::new());
        let options = match seed % 6 {
            0 => checked(3),
            1 => checked(0),
            _ => Options::native(1 + seed as usize % 3),
        };
        for method in METHODS {
            let found = search(&graph, method, Limits::NONE, &options);
            let groups = super::graph::Partition::of(&found.leaders).group_of;
            let reached = plain_critical_path(&graph, &groups).expect("no cycle");
            assert_eq!(length(&graph, &found).unwrap(), reached);
            assert!(found.lower_bound <= optimum && reached <= graph.critical_path());
            if matches!(method, Method::Exact | Method::Girkar) {
                assert_eq!(
                    (reached, found.lower_bound),
                    (optimum, optimum),
                    "{method:?}, seed {seed}"
                );
            }
        }
    }
}

#[test]
fn exact_needs_no_help_from_the_heuristic_to_match_girkar() {
    for graph in trials::test_graphs(7, 22, 40) {
        let optimum = solve(Search::new(&graph, Method::Girkar)).unwrap().lower_bound;
        let unaided =
            solve(Search { start: Some(&[]), ..Search::new(&graph, Method::Exact) }).unwrap();
        assert_eq!((length(&graph, &unaided).unwrap(), unaided.lower_bound), (optimum, optimum));
    }
}

#[test]
fn inexact_methods_stay_near_the_optimum_and_a_full_margin_is_girkar() {
    let (trial, network) =
        (Trial::new(trials::test_graphs(11, 20, 30)).unwrap(), Model::shipped().unwrap().network);
    let (girkar, neural) = (
        trial.method(Method::Girkar).unwrap(),
        trial.network(&network, Model::shipped().unwrap().margin).unwrap(),
    );
    assert!(neural.mean_excess() < 0.02 && neural.mean_expanded() < girkar.mean_expanded() / 2.0);
    assert!(trial.method(Method::Heuristic).unwrap().mean_excess() < 0.05);
    assert_eq!(trial.network(&network, 1.0).unwrap().expanded, girkar.expanded);
}

#[test]
fn each_limit_gives_a_partition_and_a_true_lower_bound() {
    let graph = Shape::new(60, 10.0).graph(3);
    let optimum = solve(Search::new(&graph, Method::Exact)).unwrap().lower_bound;
    let cases = [
        (Limits { expanded: 3, ..Limits::NONE }, Stop::Expanded),
        (Limits { memory_bytes: 300, ..Limits::NONE }, Stop::Memory),
        (Limits { simulated_cycles: 300_000, ..Limits::NONE }, Stop::Time),
    ];
    for (limits, stop) in cases {
        for method in [Method::Exact, Method::Girkar, Method::Neural] {
            let found = search(&graph, method, limits, &checked(2));
            assert_eq!(found.stop, Some(stop), "{method:?}");
            assert!(found.lower_bound < optimum && optimum <= length(&graph, &found).unwrap());
            assert!(found.expanded <= limits.expanded);
        }
    }
}

#[test]
fn a_graph_beyond_the_local_store_is_fused_on_the_ppe() {
    let graph = Shape::new(1500, 5.0).graph(1);
    let found = search(&graph, Method::Exact, Limits::NONE, &Options::native(2));
    assert_eq!(found.stop, Some(Stop::LocalStore));
    assert!(length(&graph, &found).unwrap() < graph.critical_path() * 3 / 4);
    assert_eq!(search(&graph, Method::Heuristic, Limits::NONE, &Options::native(2)).stop, None);
}

#[test]
fn the_tuned_pass_gives_a_partition_between_the_optimum_and_the_unfused_graph() {
    let mut optimal = 0;
    for graph in (0..240).map(awkward_graph) {
        let leaders: Vec<u32> =
            super::tuned::fuse(&graph, &|| false).iter().map(|own| *own as u32).collect();
        let reached = plain_critical_path(&graph, &super::graph::Partition::of(&leaders).group_of)
            .expect("no cycle");
        let optimum = brute_force(&graph, &mut Vec::new());
        assert!((optimum..=graph.critical_path()).contains(&reached));
        optimal += u32::from(reached == optimum);
    }
    assert!(optimal > 200, "{optimal}");
}

#[test]
fn the_tuned_pass_is_no_worse_than_the_greedy_one_and_obeys_its_time_limit() {
    let deep = Shape { span: Some(20), ..Shape::new(1000, 10.0) };
    for graph in
        [Shape::new(1000, 3.0).graph(7), deep.graph(7), super::synthetic::layered(1000, 3.0, 7)]
    {
        let lengths = [(false, f64::INFINITY), (true, f64::INFINITY), (true, 0.0)].map(
            |(is_tuned, host_seconds)| {
                let limits = Limits { host_seconds, ..Limits::NONE };
                let search = Search { is_tuned, limits, ..Search::new(&graph, Method::Heuristic) };
                let found = search.run(&Options::native(1)).result.unwrap();
                assert_eq!(found.stop, (host_seconds == 0.0).then_some(Stop::Time));
                length(&graph, &found).unwrap()
            },
        );
        let [greedy, tuned, stopped] = lengths;
        assert!(tuned <= greedy && greedy < stopped, "{lengths:?}");
    }
}

#[test]
fn the_kernels_pass_the_audit_and_do_not_grow_with_the_graph() {
    let (mut options, network) = (checked(2), Model::shipped().unwrap().network);
    options.audit = true;
    for method in METHODS {
        let code_bytes = [12, 120].map(|nodes| {
            let graph = Shape::new(nodes, 3.0).graph(5);
            let limits = Limits { expanded: 100, simulated_cycles: 4_000_000, ..Limits::NONE };
            let search = Search { network: Some(&network), limits, ..Search::new(&graph, method) };
            let audit = search.run(&options).audit.unwrap();
            assert_eq!(audit.objection(), None);
            audit.code_bytes
        });
        // The larger graph may take a few branches that the smaller does not.
        assert!(code_bytes[1] < code_bytes[0] * 3 / 2, "{method:?}: {code_bytes:?}");
    }
    let audit = execution::simulate(&Shape::new(30, 1.0).graph(1), &options).audit.unwrap();
    assert_eq!(audit.objection(), None);
}

#[test]
fn the_spes_compute_the_inputs_that_the_model_names() {
    let edges = [(0, 1, 30), (0, 2, 10), (1, 3, 20), (0, 3, 20)].map(|(from, to, cost)| Edge {
        from,
        to,
        cost,
    });
    let graph = Graph::new(vec![10, 20, 30, 60], edges).unwrap();
    let limits = Limits { expanded: 1, ..Limits::NONE };
    let recording = Search { records: true, limits, ..Search::new(&graph, Method::Girkar) };
    let root = recording.run(&checked(1)).result.unwrap().recorded.remove(0);
    let relative = |value: f32| value / (value + 90.0);
    let costs = [[30.0, 60.0, 350f32.sqrt(), 140.0], [20.0, 30.0, 50f32.sqrt(), 140.0]]
        .map(|four| four.map(relative));
    // The bound is 90. Cut, the four links give paths of 120, 50, 110 and 90. Fusing the second adds
    // 30 to the longest path, and the last seems to add 60. So no growth is forced.
    let growths = [0.0, 0.0, 50.0, 90.0].map(relative);
    let expected = [[4.0, 4.0, 2.0, 3.0], costs[0], costs[1], [1.0, 0.0, 0.0, 1.0], growths];
    for ((name, found), expected) in INPUTS.iter().zip(root.inputs).zip(expected.as_flattened()) {
        assert!((found - expected).abs() < 1e-3, "{name}: {found} for {expected}");
    }
}

#[test]
fn inference_on_an_spe_matches_the_host_and_never_weakens_girkars_bound() {
    let graph = Shape::new(20, 3.0).graph(9);
    let mut network = Model::shipped().unwrap().network;
    let expanded = |network: &super::model::Network, options: &Options| {
        Search { network: Some(network), ..Search::new(&graph, Method::Neural) }
            .run(options)
            .result
            .unwrap()
            .expanded
    };
    let (native, simulated) =
        (expanded(&network, &Options::native(1)), expanded(&network, &checked(1)));
    assert!(native.abs_diff(simulated) <= native / 10, "{native} and {simulated}");
    network.output_bias += 10.0;
    assert_eq!(
        expanded(&network, &checked(1)),
        solve(Search::new(&graph, Method::Girkar)).unwrap().expanded
    );
}

#[test]
fn training_learns_what_holds_on_other_graphs() {
    let [learnt, unseen] = [Purpose::Training, Purpose::Test]
        .map(|purpose| training::examples(3, 25, purpose).unwrap());
    assert!(learnt.iter().all(|example| (0.0..=1.0).contains(&example.share)));
    let guess = trials::mean(learnt.iter().map(|example| f64::from(example.share))) as f32;
    let constant = super::model::Network { output_bias: guess, ..Default::default() };
    let (network, _) = training::train(&learnt, 30, 1);
    assert!(training::error(&network, &unseen) < training::error(&constant, &unseen) * 0.7);
}

#[test]
fn a_chain_of_tasks_runs_as_predicted() {
    let edges = (0..5).map(|from| Edge { from, to: from + 1, cost: 50 });
    let makespan =
        execution::execute(&Graph::new(vec![100; 6], edges).unwrap(), &checked(4)).unwrap();
    assert_eq!(makespan.predicted, 850.0);
    assert!((850.0..935.0).contains(&makespan.measured), "{makespan:?}");
}

fn parse(content: &str) -> cellsim_files::Result<Program> {
    read::read(
        &Text::new("sample", content),
        EdgeRates { bandwidth: Some(10.0), default_cost: None },
    )
}

/// Every task and edge with its cost, sorted.
fn listing(content: &str) -> String {
    let program = parse(content).unwrap();
    let (names, graph) = (&program.names, &program.graph);
    let nodes = names
        .iter()
        .zip(&graph.costs)
        .map(|(name, &cost)| format!("{name}={}", program.value(cost)));
    let edges = graph
        .edges
        .iter()
        .map(|e| format!("{}>{}={}", names[e.from], names[e.to], program.value(e.cost)));
    let mut items: Vec<String> = nodes.chain(edges).collect();
    items.sort();
    items.join(" ")
}

#[test]
fn the_readers_follow_their_grammars() {
    let cases = [
        (
            "/* c */ DiGraph \"g\" { rankdir=LR; node [Weight=1] edge [Weight=2]\n# cpp\n a:p:n -> {b c} -> d }",
            "a=1 a>b=2 a>c=2 b=1 b>d=2 c=1 c>d=2 d=1",
        ),
        (
            "digraph { node [Weight=1]; a; subgraph s { node [Weight=.5]; a; b } c; subgraph s { d } }",
            "a=1 b=0.5 c=1 d=0.5",
        ),
        (
            "digraph { \"a\\\"\" + \"b\" [label=<<b>]</b>>][Weight=\"1e2\"]; \"no\\\nde\", é [size=3] }",
            "a\"b=100 node=3 é=3",
        ),
        (
            "digraph { node [Weight=1] edge [Weight=2] subgraph p { subgraph s { a } } subgraph q { subgraph s { b } -> c } }",
            "a=1 b=1 b>c=2 c=1",
        ),
        (
            "digraph { node [Weight=1] subgraph s { a } node [Weight=7] subgraph s { b } }",
            "a=1 b=7",
        ),
        ("digraph { node [Weight=1] a -> b [Weight=2] a -> b [size=30] }", "a=1 a>b=5 b=1"),
        ("strict digraph { node [Weight=1] a -> b [Weight=2] a -> b [Weight=3] }", "a=1 a>b=3 b=1"),
        ("digraph { a -> b -> c [weight=8]; a -> c }", "a=1 a>b=8 a>c=1 b=1 b>c=8 c=1"),
        ("digraph { node [Weight=3] a -> b }", "a=3 a>b=1 b=3"),
        ("strict graph { a -- b; b -- a; b -- c } digraph { d }", "a=1 a>b=1 b=1 b>c=1 c=1"),
        ("digraph { node n = [size=\"7,8\" fixed label=graph]; label=node; a }", "a=1"),
        (
            "<adag><job id='a'><stdout name='f' size='20'/><uses name='g' link='output'/></job>\
             <dax id='b'><uses name='f' link='input'/><uses name='g' link='output'/></dax>\
             <dag id='c'><uses name='g' link='input'/></dag></adag>",
            "a=1 a>b=2 b=1 c=1",
        ),
        (
            "<adag><job id='a'><uses name='f' link='input'/></job><job id='b'><uses name='f' link='inout'/></job>\
             <child ref='b'><parent ref='a'/></child></adag>",
            "a=1 a>b=0 b=1",
        ),
        ("1\n0 0 0\n1 4 1\n0 7\n2 0 1\n1 2\n# end", "0=0 0>1=7 1=4 1>2=2 2=0"),
        (
            "<adag><job id='a' runtime='1.5'><uses file='f' link='output' size='40'/>\
             <uses file='g' link='output' size='9'/></job><job id='b' runtime='2'>\
             <uses file='f' link='input' size='1'/></job><child ref='b'><parent ref='a'/></child></adag>",
            "a=1.5 a>b=4 b=2",
        ),
    ];
    for (content, expected) in cases {
        assert_eq!(listing(content), expected);
    }
}

#[test]
fn what_a_reader_assumes_gets_a_note() {
    for (content, expected) in [
        ("digraph { a }", "no task has a weight"),
        ("digraph { node [Weight=1] a -> b }", "1 edge(s) have no weight"),
        ("digraph { node [Weight=1] a -> b [Weight=1] b -> c [size=1] }", "nothing for 1 edge(s)"),
        ("graph { a }", "undirected"),
        ("digraph { a } digraph { b }", "only the first"),
    ] {
        let notes = parse(content).unwrap().notes;
        assert!(notes.iter().any(|note| note.contains(expected)), "{notes:?}");
    }
}

#[test]
fn bad_graphs_are_refused_with_their_line() {
    let nested = format!("digraph {}", "{".repeat(100_000));
    let cases = [
        (
            "digraph { node [Weight=1] edge [Weight=1]\nx->a->b->c\nc->a\nc->y }",
            ":3: the tasks form a cycle: a -> b -> c -> a",
        ),
        (
            "digraph {\r\na [Weight=1]\r\nb [\r\nWeight=-2] }",
            ":4: the weight of task `b` is `-2`, which is negative",
        ),
        ("digraph {\ra [Weight=1]\ra -> b [Weight=1] }", ":3: task `b` has no weight"),
        (
            "digraph { node [Weight=1] b -> c [Weight=1]\na -> b }",
            ":2: edge `a -> b` has no weight",
        ),
        (
            "digraph { a [Weight=nan] }",
            ":1: the weight of task `a` is `nan`, which is not a number",
        ),
        ("digraph { a [Weight=1e300] }", "more than the limit"),
        ("graph { a -> b }", ":1: found `->` where DOT needs `--`"),
        ("digraph {\n\"a }", ":2: this string never ends"),
        ("digraph { a [Weight=1]", "found the end of the file"),
        ("digraph { }", "holds no tasks"),
        (&nested, "nest more than"),
        (&"<a>".repeat(100_000), "nest more than"),
        ("9000000000\n0 0 0", ":1: the graph exceeds the limit"),
        ("2\n0 0 0\n1 3 1 0", ":1: 2 tasks, an entry and an exit make 4"),
        ("1\n0 0 0\n1 3 2 0\n2 0 1 1", ":3: task 1 states 2 predecessor(s) and lists 1"),
        (
            "\n<adag><job id='b' runtime='1'/>\n<job id='a'/></adag>",
            ":3: this <job> has no `runtime`",
        ),
        ("<adag>\n<job id='a' runtime='1'/>\n<child ref='b'/></adag>", ":3: there is no job `b`"),
    ];
    for (content, expected) in cases {
        let message = parse(content).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn damaged_files_never_panic() {
    let samples = [
        "strict digraph g { node [Weight=1e-1]; \"é\\\"\" -> { b; <x<y>> } -> -3.5 [size=2] /* c */ }",
        "2\n0 0 0\n1 3 1 0\n2 5 1\n1 4\n3 0 2 1 2",
        "<adag><job id='a' runtime='1'/><job id='é' runtime='2'/><child ref='é'><parent ref='a'/></child></adag>",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for sample in samples.iter().cycle().take(6000) {
        let mut chars: Vec<char> = sample.chars().collect();
        for _ in 0..random.usize(1..4) {
            let [to, from] = [(); 2].map(|()| random.usize(..chars.len()));
            if random.bool() { chars[to] = chars[from] } else { _ = chars.remove(to) }
        }
        if let Err(error) = parse(&chars.into_iter().collect::<String>()) {
            assert!(error.message.starts_with("sample:"), "{error}");
        }
    }
}
