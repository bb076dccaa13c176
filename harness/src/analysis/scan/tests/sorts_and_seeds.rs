use super::check;

#[test]
fn a_sort_by_address_or_with_ties_is_unstable() {
    check(
        r#"
struct Node { int size; bool operator<(const Node &other) const { return size < other.size; } };
struct ByCost { bool operator()(const Node &a, const Node &b) const { return a.cost < b.cost; } };
static bool byCost(const Node &a, const Node &b) { return a.cost > b.cost; }
void f(SmallVector<Operation *> &ops, std::vector<Value> &values, std::vector<Node> &nodes, std::vector<int> &numbers) {
  llvm::sort(ops); // likely
  std::stable_sort(ops.begin(), ops.end()); // likely
  llvm::sort(ops, [](auto *a, auto *b) { return a < b; }); // likely
  llvm::sort(values, [](Value a, Value b) { return a.getAsOpaquePointer() < b.getAsOpaquePointer(); }); // likely
  llvm::sort(ops, [](Operation *a, Operation *b) { return a->getNumOperands() < b->getNumOperands(); }); // likely
  std::sort(nodes.begin(), nodes.end(), byCost); // likely
  llvm::sort(nodes, [](auto &a, auto &b) { return a.name < b.name; }); // possible
  llvm::sort(nodes, ByCost()); // likely
  llvm::sort(nodes); // likely
  llvm::sort(ops, [](auto *a, auto *b) { return std::tie(a->cost, a) < std::tie(b->cost, b); }); // likely
  llvm::sort(ops, [](auto *a, auto *b) { return a->getNumber() < b->getNumber(); }); // possible
  llvm::stable_sort(nodes, byCost);
  llvm::sort(nodes, [](auto &a, auto &b) { return std::tie(a.cost, a.id) < std::tie(b.cost, b.id); });
  llvm::sort(nodes, [](auto &a, auto &b) { if (a.cost != b.cost) return a.cost < b.cost; return a.id < b.id; });
  llvm::sort(ops, [](Operation *a, Operation *b) { return a->isBeforeInBlock(b); });
  llvm::sort(numbers, [](int a, int b) { return a > b; });
  llvm::sort(numbers);
}
bool has(std::vector<Block *> blocks, Block *block) {
  llvm::sort(blocks); // possible
  return std::binary_search(blocks.begin(), blocks.end(), block);
}
"#,
    );
}

#[test]
fn a_seed_from_the_time_or_the_system_is_found() {
    check(
        r#"
static unsigned now() { return std::chrono::steady_clock::now().time_since_epoch().count(); }
struct Placer {
  Placer() : engine(std::random_device{}()) {} // likely
  std::mt19937_64 engine;
};
void f(unsigned seed, std::vector<int> &order) {
  srand(time(NULL)); // likely
  std::random_device device;
  std::mt19937 first(device()); // likely
  auto second = std::default_random_engine{now()}; // likely
  unsigned mixed = getpid() ^ 7;
  first.seed(mixed); // likely
  std::shuffle(order.begin(), order.end(), device); // likely
  std::mt19937 chosen(seed ? seed : time(nullptr)); // possible
  mixed = 1;
  srand(mixed);
  seed = time(0);
  auto made = std::make_unique<std::mt19937>(seed); // likely
  seed = options.seed;
  std::uniform_int_distribution<int> dice(1, 6);
  int roll = dice(device); // likely
  std::mt19937 fixed(42), given(seed);
  srand(options.time());
  auto started = std::chrono::steady_clock::now();
}
"#,
    );
}

#[test]
fn ties_and_seeds_that_cannot_show_are_only_possible() {
    check(
        r#"
void f(OpBuilder &b, std::vector<Item> &given) {
  std::vector<Item> used = given, summed = given, merged = given;
  std::sort(used.begin(), used.end(), [](Item x, Item y) { return x.size < y.size; }); // likely
  for (Item item : used) b.create<AOp>(item);
  std::sort(summed.begin(), summed.end(), [](Item x, Item y) { return x.size < y.size; }); // possible
  for (Item item : summed) total += item.size;
  llvm::sort(merged, [](Item x, Item y) { return x.size < y.size; }); // possible
  merged.erase(llvm::unique(merged, haveSameSize), merged.end());
  b.create<AOp>(merged);
}
void backOff() { std::mt19937 jitter(time(0)); std::this_thread::sleep_for(milliseconds(jitter() % 9)); } // possible
"#,
    );
}
