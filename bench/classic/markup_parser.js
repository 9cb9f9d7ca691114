// The twin of markup_parser.vp.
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

const WORDS = ["shelf", "book", "title", "note", "author", "page", "chapter", "index"];
const ENTITIES = { lt: "<", gt: ">", amp: "&" };

class Text {
  constructor(content) {
    this.content = content;
  }

  weigh() {
    return this.content.length;
  }
}

class Element {
  constructor(name) {
    this.name = name;
    this.attributes = new Map();
    this.children = [];
  }

  weigh() {
    let total = this.name.length + (this.attributes.get("page") ?? 0);
    for (const child of this.children) total += child.weigh();
    return total;
  }
}

class Parser {
  constructor(text) {
    this.text = text;
    this.position = -1;
    this.current = "";
    this.advance();
  }

  advance() {
    this.position += 1;
    this.current = this.position < this.text.length ? this.text[this.position] : "";
  }

  accept(character) {
    if (this.current !== character) return false;
    this.advance();
    return true;
  }

  expect(character) {
    if (!this.accept(character)) throw new Error(`expected ${character} at ${this.position}`);
  }

  skipSpaces() {
    while (this.current === " " || this.current === "\n") this.advance();
  }

  readName() {
    const start = this.position;
    while ("a" <= this.current && this.current <= "z") this.advance();
    return this.text.slice(start, this.position);
  }

  readNumber() {
    let number = 0;
    while ("0" <= this.current && this.current <= "9") {
      number = number * 10 + this.current.charCodeAt(0) - 48;
      this.advance();
    }
    return number;
  }

  readText() {
    let content = "";
    let start = this.position;
    while (this.current !== "<" && this.current !== "") {
      if (this.current === "&") {
        content += this.text.slice(start, this.position);
        this.advance();
        content += ENTITIES[this.readName()];
        start = this.position + 1;
      }
      this.advance();
    }
    return new Text(content + this.text.slice(start, this.position));
  }

  readElement() {
    const element = new Element(this.readName());
    this.skipSpaces();
    while (!this.accept(">")) {
      const key = this.readName();
      this.expect("=");
      element.attributes.set(key, this.readNumber());
      this.skipSpaces();
    }
    while (true) {
      if (!this.accept("<")) element.children.push(this.readText());
      else if (this.accept("/")) break;
      else element.children.push(this.readElement());
    }
    if (this.readName() !== element.name) throw new Error(`unclosed ${element.name}`);
    this.expect(">");
    return element;
  }
}

function writeElement(parts, random, depth) {
  const name = WORDS[random.below(8)];
  parts.push("<" + name);
  for (let left = random.below(3); left > 0; left--) parts.push(` ${WORDS[random.below(8)]}=${random.below(5000)}`);
  parts.push(">");
  for (let left = 3 + random.below(4); left > 0; left--) {
    if (depth > 0 && random.below(4) > 0) writeElement(parts, random, depth - 1);
    else parts.push(WORDS[random.below(8)] + (random.below(5) === 0 ? " &amp; " : " "));
  }
  parts.push("</" + name + ">\n");
}

function main() {
  const scale = Number(process.argv[2] ?? 100);
  const random = new Random(31);
  let characters = 0, checksum = 0;
  for (let turn = 0; turn < scale; turn++) {
    const parts = [];
    writeElement(parts, random, 4);
    const document = parts.join("");
    for (let pass = 0; pass < 6; pass++) {
      const parser = new Parser(document);
      parser.expect("<");
      checksum = (checksum * 31 + parser.readElement().weigh()) % 1000000007;
      characters += parser.position;
    }
  }
  console.log(`characters ${characters} checksum ${checksum}`);
}

main();
