// The twin of balanced_tree.vp.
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

class Node {
  constructor(key) {
    this.key = key;
    this.size = 1;
    this.left = null;
    this.right = null;
  }

  resize() {
    this.size = sizeOf(this.left) + sizeOf(this.right) + 1;
    return this;
  }

  rotateLeft() {
    const top = this.right;
    this.right = top.left;
    top.left = this.resize();
    return top.resize();
  }

  rotateRight() {
    const top = this.left;
    this.left = top.right;
    top.right = this.resize();
    return top.resize();
  }

  balance() {
    const left = sizeOf(this.left) + 1, right = sizeOf(this.right) + 1;
    if (right > 3 * left) {
      if (sizeOf(this.right.left) + 1 >= 2 * (sizeOf(this.right.right) + 1)) this.right = this.right.rotateRight();
      return this.rotateLeft();
    }
    if (left > 3 * right) {
      if (sizeOf(this.left.right) + 1 >= 2 * (sizeOf(this.left.left) + 1)) this.left = this.left.rotateLeft();
      return this.rotateRight();
    }
    return this.resize();
  }
}

function sizeOf(node) {
  return node === null ? 0 : node.size;
}

class RankedSet {
  constructor() {
    this.root = null;
  }

  add(key) {
    this.root = this.addUnder(this.root, key);
  }

  addUnder(node, key) {
    if (node === null) return new Node(key);
    if (key < node.key) node.left = this.addUnder(node.left, key);
    else if (key > node.key) node.right = this.addUnder(node.right, key);
    return node.balance();
  }

  remove(key) {
    this.root = this.removeUnder(this.root, key);
  }

  removeUnder(node, key) {
    if (node === null) return null;
    if (key < node.key) {
      node.left = this.removeUnder(node.left, key);
    } else if (key > node.key) {
      node.right = this.removeUnder(node.right, key);
    } else if (node.right === null) {
      return node.left;
    } else {
      node.key = this.keyAt(node.right, 0);
      node.right = this.removeUnder(node.right, node.key);
    }
    return node.balance();
  }

  keyAt(node, rank) {
    while (rank !== sizeOf(node.left)) {
      if (rank < sizeOf(node.left)) {
        node = node.left;
      } else {
        rank -= sizeOf(node.left) + 1;
        node = node.right;
      }
    }
    return node.key;
  }

  rankOf(key) {
    let node = this.root, rank = 0;
    while (node !== null) {
      if (key <= node.key) {
        node = node.left;
      } else {
        rank += sizeOf(node.left) + 1;
        node = node.right;
      }
    }
    return rank;
  }
}

function main() {
  const scale = Number(process.argv[2] ?? 140);
  const random = new Random(47);
  const board = new RankedSet();
  let checksum = 0;
  for (let step = 0; step < 800 * scale; step++) {
    board.add(step * 5 + random.below(20000));
    if (sizeOf(board.root) > 5000) board.remove(board.keyAt(board.root, random.below(5000)));
    checksum = (checksum * 31 + board.rankOf(step * 5)) % 1000000007;
  }
  console.log(`size ${sizeOf(board.root)} checksum ${checksum}`);
}

main();
