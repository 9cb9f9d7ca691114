// The twin of forest.vp.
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

class Branch {
  constructor(sap, left, right) {
    this.sap = sap;
    this.left = left;
    this.right = right;
  }

  total() {
    if (this.left === null) return this.sap;
    return this.sap + this.left.total() + this.right.total();
  }

  graft(path, levels, branch) {
    if (levels > 0) {
      const side = path % 2 === 0 ? this.left : this.right;
      side.graft(path >> 1, levels - 1, branch);
    } else {
      this.left = branch;
    }
  }
}

function grow(depth, sap) {
  if (depth === 0) return new Branch(sap, null, null);
  return new Branch(sap, grow(depth - 1, sap + 1), grow(depth - 1, sap + 2));
}

function main() {
  const scale = Number(process.argv[2] ?? 80);
  const random = new Random(71);
  const forest = [];
  let checksum = 0;
  for (let turn = 0; turn < scale; turn++) {
    const tree = grow(12, random.below(100));
    if (forest.length < 64) forest.push(tree);
    else forest[random.below(64)] = tree;
    for (let count = 0; count < 30; count++) {
      checksum = (checksum * 31 + grow(7, random.below(100)).total()) % 1000000007;
      forest[random.below(forest.length)].graft(random.below(32), 5, grow(6, random.below(100)));
    }
  }
  for (const tree of forest) checksum = (checksum * 31 + tree.total()) % 1000000007;
  console.log(`trees ${forest.length} checksum ${checksum}`);
}

main();
