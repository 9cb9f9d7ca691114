// The twin of ray_caster.vp.
"use strict";

class Vector {
  constructor(x, y, z) {
    this.x = x;
    this.y = y;
    this.z = z;
  }

  plus(other) {
    return new Vector(this.x + other.x, this.y + other.y, this.z + other.z);
  }

  minus(other) {
    return new Vector(this.x - other.x, this.y - other.y, this.z - other.z);
  }

  times(factor) {
    return new Vector(this.x * factor, this.y * factor, this.z * factor);
  }

  dot(other) {
    return this.x * other.x + this.y * other.y + this.z * other.z;
  }

  unit() {
    return this.times(1 / Math.sqrt(this.dot(this)));
  }
}

class Ray {
  constructor(origin, direction) {
    this.origin = origin;
    this.direction = direction;
  }
}

class Hit {
  constructor(sphere, distance) {
    this.sphere = sphere;
    this.distance = distance;
  }
}

class Sphere {
  constructor(centre, radius, colour) {
    this.centre = centre;
    this.radius = radius;
    this.colour = colour;
  }

  intersect(ray) {
    const offset = this.centre.minus(ray.origin);
    const along = offset.dot(ray.direction);
    const square = this.radius * this.radius - offset.dot(offset) + along * along;
    if (square < 0) return null;
    const distance = along - Math.sqrt(square);
    return distance > 0.0001 ? new Hit(this, distance) : null;
  }
}

class Scene {
  constructor(spheres, sun) {
    this.spheres = spheres;
    this.sun = sun;
  }

  nearest(ray) {
    let best = null;
    for (const sphere of this.spheres) {
      const hit = sphere.intersect(ray);
      if (hit !== null && (best === null || hit.distance < best.distance)) best = hit;
    }
    return best;
  }

  shade(ray, bounces) {
    const hit = this.nearest(ray);
    if (hit === null) return new Vector(0.2, 0.3, 0.5);
    const point = ray.origin.plus(ray.direction.times(hit.distance));
    const normal = point.minus(hit.sphere.centre).unit();
    const lit = this.nearest(new Ray(point, this.sun)) === null;
    const colour = hit.sphere.colour.times(lit ? Math.max(normal.dot(this.sun), 0.1) : 0.1);
    if (bounces === 0) return colour;
    const mirrored = ray.direction.minus(normal.times(2 * normal.dot(ray.direction)));
    return colour.plus(this.shade(new Ray(point, mirrored), bounces - 1).times(0.5));
  }
}

function main() {
  const scale = Number(process.argv[2] ?? 140);
  const spheres = [new Sphere(new Vector(0, -101, 5), 100, new Vector(0.6, 0.6, 0.6))];
  for (let index = 0; index < 6; index++) {
    spheres.push(new Sphere(new Vector(index * 1.3 - 3.2, index % 2 * 0.9, 4 + index % 3), 0.8,
                            new Vector(index / 6, 0.5, 1 - index / 6)));
  }
  const scene = new Scene(spheres, new Vector(0.4, 1, -0.6).unit());
  let total = new Vector(0, 0, 0);
  for (let frame = 0; frame < scale; frame++) {
    const eye = new Vector(frame % 50 * 0.02, 0.5, -1);
    for (let row = 0; row < 24; row++) {
      for (let column = 0; column < 32; column++) {
        const direction = new Vector(column / 32 - 0.5, 0.3 - row / 32, 1).unit();
        total = total.plus(scene.shade(new Ray(eye, direction), 3));
      }
    }
  }
  console.log(`red ${total.x.toFixed(4)} green ${total.y.toFixed(4)} blue ${total.z.toFixed(4)}`);
}

main();
