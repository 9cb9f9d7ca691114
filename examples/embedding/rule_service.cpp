// A service that runs its tenants' pricing rules on a pool of threads, and carries on when a rule runs away.
//
// Each tenant has a VM of its own, so tenants share neither globals nor a memory limit. Any worker may use that VM,
// one at a time.

#include <atomic>
#include <cstddef>
#include <cstdio>
#include <deque>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>
#include <vjit/vjit.hpp>

namespace {

struct Order {
  int quantity = 0;
  double unit_price = 0;
};

class Tenant {
 public:
  Tenant(const char* name, const char* rule) : name_(name) {
    vm_.module("shop")
        .class_<Order>("Order")
        .readonly("quantity", &Order::quantity)
        .readonly("unit_price", &Order::unit_price);
    vm_.run(rule, name_ + ".vp");
    price_ = vm_.global("price");
  }

  void serve(const Order& order) {
    const std::scoped_lock lock(mutex_);
    try {
      revenue_ += price_.call<double>(order);
      ++served_;
    } catch (const vjit::Error& error) {
      ++failures_[error.status() == vjit::Status::time_limit ? "time limit" : error.type()];
    }
  }

  void report() const {
    std::printf("%s: served %d for %.2f", name_.c_str(), served_, revenue_);
    for (const auto& [reason, count] : failures_) std::printf(", %s x%d", reason.c_str(), count);
    std::printf("\n");
  }

 private:
  std::string name_;
  std::mutex mutex_;
  vjit::Vm vm_{{.time_limit = 500ms, .memory_limit = 16 << 20}};
  vjit::Value price_;
  int served_ = 0;
  double revenue_ = 0;
  std::map<std::string, int> failures_;
};

// All but the first misbehave on one order, and must go on serving the others.
void enrol(std::deque<Tenant>& tenants) {
  tenants.emplace_back("honest", R"(
def price(order):
    discount = 0.25 if order.quantity > 100 else 0.0
    return order.quantity * order.unit_price * (1 - discount)
)");
  tenants.emplace_back("spinner", R"(
def price(order):
    while order.quantity == 13:
        try:
            while True: pass
        except BaseException:
            pass  # This does not catch the time limit.
    return order.unit_price
)");
  tenants.emplace_back("hoarder", R"(
def price(order):
    hoard = []
    while order.quantity == 13:
        hoard.append("x" * 100_000)
    return order.unit_price
)");
  tenants.emplace_back("diver", R"(
def price(order):
    return 1 + price(order) if order.quantity == 13 else order.unit_price
)");
}

}  // namespace

int main() {
  constexpr std::size_t orders_each = 200;
  constexpr int worker_count = 4;
  std::deque<Tenant> tenants;
  enrol(tenants);

  std::atomic<std::size_t> next_request = 0;
  const auto work = [&] {
    for (std::size_t request = next_request++; request < orders_each * tenants.size(); request = next_request++) {
      const Order order{.quantity = static_cast<int>(request / tenants.size()) + 1, .unit_price = 2.5};
      tenants[request % tenants.size()].serve(order);
    }
  };
  std::vector<std::thread> workers(worker_count);
  for (std::thread& worker : workers) worker = std::thread(work);
  for (std::thread& worker : workers) worker.join();

  for (const Tenant& tenant : tenants) tenant.report();
}
