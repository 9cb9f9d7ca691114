// The twin of big_digits.vp.
"use strict";

// The value lies between two fractions, so a digit is certain once they agree on it.
class DigitStream {
  constructor(root) {
    this.root = root;
    this.terms = 0;
    [this.top, this.bottom] = [1n, 1n];
    [this.lastTop, this.lastBottom] = [1n, 0n];
    this.absorb();
  }

  absorb() {
    const term = BigInt(this.terms % 3 === 0 ? (this.terms / 3 * 2 + 1) * this.root - 1 : 1);
    this.terms += 1;
    [this.top, this.lastTop] = [this.top * term + this.lastTop, this.top];
    [this.bottom, this.lastBottom] = [this.bottom * term + this.lastBottom, this.bottom];
  }

  nextDigit() {
    let digit = this.top / this.bottom;
    while (digit !== this.lastTop / this.lastBottom) {
      this.absorb();
      digit = this.top / this.bottom;
    }
    this.top = (this.top - this.bottom * digit) * 10n;
    this.lastTop = (this.lastTop - this.lastBottom * digit) * 10n;
    return Number(digit);
  }
}

function main() {
  const scale = Number(process.argv[2] ?? 160);
  let checksum = 0;
  for (let turn = 0; turn < scale; turn++) {
    const stream = new DigitStream(2 + turn % 50);
    for (let count = 0; count < 5000; count++) checksum = (checksum * 31 + stream.nextDigit()) % 1000000007;
  }
  console.log(`checksum ${checksum}`);
}

main();
