// The twin of callbacks.vp.
"use strict";

class Random {
  constructor(seed) {
    this.seed = seed;
  }

  below(limit) {
    this.seed = this.seed * 48271 % 2147483647;
    return this.seed % limit;
  }
}

class Collection {
  fold(total, combine) {
    this.each((item) => {
      total = combine(total, item);
    });
    return total;
  }

  select(accept) {
    const chosen = new Vector();
    this.each((item) => {
      if (accept(item)) chosen.add(item);
    });
    return chosen;
  }

  collect(convert) {
    const converted = new Vector();
    this.each((item) => converted.add(convert(item)));
    return converted;
  }

  count(accept) {
    return this.fold(0, (total, item) => (accept(item) ? total + 1 : total));
  }
}

class Vector extends Collection {
  constructor() {
    super();
    this.items = [];
  }

  add(item) {
    this.items.push(item);
  }

  each(visit) {
    for (const item of this.items) visit(item);
  }
}

class Link {
  constructor(item, rest) {
    this.item = item;
    this.rest = rest;
  }
}

class Chain extends Collection {
  constructor() {
    super();
    this.head = null;
  }

  add(item) {
    this.head = new Link(item, this.head);
  }

  each(visit) {
    for (let link = this.head; link !== null; link = link.rest) visit(link.item);
  }
}

class Interval extends Collection {
  constructor(start, stop) {
    super();
    this.start = start;
    this.stop = stop;
  }

  each(visit) {
    for (let number = this.start; number < this.stop; number++) visit(number);
  }
}

class Crate {
  constructor(kind, weight, price) {
    this.kind = kind;
    this.weight = weight;
    this.price = price;
  }
}

function fillShelf(random) {
  const shelf = random.below(2) === 0 ? new Chain() : new Vector();
  new Interval(0, 10 + random.below(60)).each(
    () => shelf.add(new Crate(random.below(8), random.below(50), random.below(900))));
  return shelf;
}

function audit(shelves, kind, limit) {
  function worth(shelf) {
    const prices = shelf.select((crate) => crate.kind === kind).collect((crate) => crate.price);
    return prices.fold(0, (total, price) => total + price);
  }
  const heavy = shelves.select((shelf) => shelf.count((crate) => crate.weight > limit) > 8);
  return heavy.fold(0, (total, shelf) => total + worth(shelf));
}

function main() {
  const scale = Number(process.argv[2] ?? 160);
  const random = new Random(11);
  let checksum = 0;
  for (let turn = 0; turn < scale; turn++) {
    const shelves = new Interval(0, 40).collect(() => fillShelf(random));
    for (let query = 0; query < 24; query++) {
      checksum = (checksum * 31 + audit(shelves, query % 8, 20 + query)) % 1000000007;
    }
  }
  console.log(`checksum ${checksum}`);
}

main();
