// The twin of four_in_a_row.vp.
"use strict";

const COLUMNS = 7, ROWS = 6;
const STRIDE = ROWS + 2; // The board has an empty border, so that walking a line needs no bounds test.
const DIRECTIONS = [1, STRIDE - 1, STRIDE, STRIDE + 1];
const CENTRE_FIRST = [4, 3, 5, 2, 6, 1, 7];
const WIN = 10000;

class Random {
  constructor(seed) {
    this.seed = seed;
  }

  below(limit) {
    this.seed = this.seed * 48271 % 2147483647;
    return this.seed % limit;
  }
}

class Board {
  constructor() {
    this.cells = new Array(STRIDE * (COLUMNS + 2)).fill(0);
    this.heights = new Array(COLUMNS + 1).fill(0);
    this.player = 1;
    this.moves = 0;
  }

  hasRoom(column) {
    return this.heights[column] < ROWS;
  }

  isFull() {
    return this.moves === COLUMNS * ROWS;
  }

  runLength(cell, step) {
    let length = 0;
    while (this.cells[cell + step * (length + 1)] === this.player) length += 1;
    return length;
  }

  merit(column) {
    const cell = column * STRIDE + this.heights[column] + 1;
    let merit = 0;
    for (const step of DIRECTIONS) {
      const length = this.runLength(cell, step) + this.runLength(cell, -step);
      if (length >= 3) return WIN;
      merit += length * length;
    }
    return merit;
  }

  play(column) {
    this.heights[column] += 1;
    this.cells[column * STRIDE + this.heights[column]] = this.player;
    this.player = 3 - this.player;
    this.moves += 1;
  }

  takeBack(column) {
    this.cells[column * STRIDE + this.heights[column]] = 0;
    this.heights[column] -= 1;
    this.player = 3 - this.player;
    this.moves -= 1;
  }
}

class Search {
  constructor(board) {
    this.board = board;
    this.nodes = 0;
  }

  scoreMove(column, depth, alpha, beta) {
    this.nodes += 1;
    const merit = this.board.merit(column);
    if (merit === WIN || depth === 0) return merit;
    this.board.play(column);
    const reply = this.scorePosition(depth - 1, merit - beta, merit - alpha);
    this.board.takeBack(column);
    return merit - reply;
  }

  scorePosition(depth, alpha, beta) {
    if (this.board.isFull()) return 0;
    for (const column of CENTRE_FIRST) {
      if (this.board.hasRoom(column)) {
        alpha = Math.max(alpha, this.scoreMove(column, depth, alpha, beta));
        if (alpha >= beta) break;
      }
    }
    return alpha;
  }

  bestMove(depth) {
    let best = 0, bestScore = -2 * WIN;
    for (const column of CENTRE_FIRST) {
      if (this.board.hasRoom(column)) {
        const score = this.scoreMove(column, depth, bestScore, 2 * WIN);
        if (score > bestScore) {
          best = column;
          bestScore = score;
        }
      }
    }
    return best;
  }
}

function main() {
  const scale = Number(process.argv[2] ?? 40);
  const random = new Random(97);
  let nodes = 0, checksum = 0;
  for (let game = 0; game < scale; game++) {
    const board = new Board();
    for (let move = 0; move < 4; move++) board.play(1 + random.below(COLUMNS));
    const search = new Search(board);
    while (!board.isFull()) {
      const column = search.bestMove(4);
      checksum = (checksum * 31 + column) % 1000000007;
      if (board.merit(column) === WIN) break;
      board.play(column);
    }
    nodes += search.nodes;
  }
  console.log(`nodes ${nodes} checksum ${checksum}`);
}

main();
