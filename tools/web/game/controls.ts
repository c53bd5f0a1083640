// From the mouse, the keys and fingers to steering. Whichever was used last steers.

import type { Client, Point, Snake } from "krait-client";

/** After a key, the mouse must move this far to steer again, so that a bumped one does not turn the snake. */
const WAKE_PX = 24;
/** A pointer this near the head points nowhere in particular. */
const DEAD_ZONE_PX = 8;
/** Under pivot steering, a finger that moves this far has swiped. */
const SWIPE_PX = 22;
const BOOST_KEYS = ["Space", "ShiftLeft", "ShiftRight"];
/** By place on the keyboard, so that they are the same keys in any layout. */
const DIRECTIONS: Record<string, [number, number] | undefined> = {
  ArrowRight: [1, 0],
  KeyD: [1, 0],
  ArrowDown: [0, 1],
  KeyS: [0, 1],
  ArrowLeft: [-1, 0],
  KeyA: [-1, 0],
  ArrowUp: [0, -1],
  KeyW: [0, -1],
};

interface Finger {
  /** Where it came down, or last swiped to. */
  from: Point;
  /** Whether lifting it is a tap: it came down alone, and has not swiped. */
  mayTap: boolean;
}

export class Controls {
  readonly #client: Client;
  readonly #arena: HTMLElement;
  readonly #keys = new Set<string>();
  /** In the order that they came down. The first steers, and a second boosts. */
  readonly #fingers = new Map<number, Finger>();
  #mouse: Point | null = null;
  /** Where the mouse lay when something else took over, for as long as that steers. */
  #parkedAt: Point | null = null;
  #isButtonDown = false;
  #isBoostPressed = false;
  /** `null` goes straight on. */
  #wanted: number | null = null;
  #own: Snake | undefined;

  constructor(client: Client, arena: HTMLElement, boostButton: HTMLElement, signal: AbortSignal) {
    [this.#client, this.#arena] = [client, arena];
    const options = { signal };
    addEventListener("keydown", (event) => this.#press(event), options);
    addEventListener("keyup", ({ code }) => this.#release(code), options);
    // Keys that are let go in another window are never reported.
    addEventListener("blur", () => this.#releaseAll(), options);
    arena.addEventListener("pointerdown", (event) => this.#pointerDown(event), options);
    addEventListener("pointermove", (event) => this.#pointerMove(event), options);
    for (const type of ["pointerup", "pointercancel"] as const) {
      addEventListener(type, (event) => this.#pointerUp(event), options);
      boostButton.addEventListener(type, () => (this.#isBoostPressed = false), options);
    }
    boostButton.addEventListener("pointerdown", () => (this.#isBoostPressed = true), options);
    for (const element of [arena, boostButton]) element.addEventListener("contextmenu", (event) => event.preventDefault(), options);
  }

  /** Call it each frame, with the player's snake if it lives. */
  update(own: Snake | undefined): void {
    // A new snake must not inherit the last one's turn.
    if (own?.who.id !== this.#own?.who.id) this.#wanted = null;
    this.#own = own;
    if (this.#mouse && !this.#parkedAt) this.#aimAt(this.#mouse);
    else if (!this.#pivots()) this.#wanted = this.#heldDirection() ?? this.#wanted;
    this.#send();
  }

  #pivots(): boolean {
    return this.#client.rules?.steering === "pivot";
  }

  #send(): void {
    if (!this.#own) return;
    const isKeyDown = BOOST_KEYS.some((key) => this.#keys.has(key));
    const boost = isKeyDown || this.#isButtonDown || this.#isBoostPressed || this.#fingers.size > 1;
    this.#client.steer((this.#wanted ??= this.#own.heading), boost);
  }

  /** At once, and not at the next frame: under pivot steering, two quick turns must both count. */
  #turn(x: number, y: number): void {
    this.#wanted = Math.atan2(y, x);
    this.#send();
  }

  /** The head is always in the middle. */
  #aimAt(point: Point): void {
    const [x, y] = [point.x - this.#arena.clientWidth / 2, point.y - this.#arena.clientHeight / 2];
    if (Math.hypot(x, y) > DEAD_ZONE_PX) this.#wanted = Math.atan2(y, x);
  }

  #heldDirection(): number | null {
    let [x, y] = [0, 0];
    for (const key of this.#keys) [x, y] = [x + (DIRECTIONS[key]?.[0] ?? 0), y + (DIRECTIONS[key]?.[1] ?? 0)];
    return x || y ? Math.atan2(y, x) : null;
  }

  #press(event: KeyboardEvent): void {
    if (event.target instanceof HTMLInputElement || event.ctrlKey || event.metaKey || event.altKey || !this.#own) return;
    const direction = DIRECTIONS[event.code];
    if (!direction && !BOOST_KEYS.includes(event.code)) return;
    event.preventDefault();
    this.#keys.add(event.code);
    if (!direction || event.repeat) return;
    this.#parkedAt = this.#mouse;
    this.#turn(...direction);
  }

  #release(key: string): void {
    const wasTurning = this.#keys.delete(key) && DIRECTIONS[key] && !this.#pivots();
    // Letting go ends the turn, so that taps make small corrections.
    if (wasTurning && this.#heldDirection() === null) this.#wanted = null;
  }

  #releaseAll(): void {
    this.#keys.clear();
    this.#fingers.clear();
    this.#isButtonDown = this.#isBoostPressed = false;
    this.#send();
  }

  #pointerDown(event: PointerEvent): void {
    if (event.pointerType === "mouse") {
      this.#isButtonDown = true;
      return;
    }
    this.#parkedAt = this.#mouse;
    this.#fingers.set(event.pointerId, { from: { x: event.clientX, y: event.clientY }, mayTap: this.#fingers.size === 0 });
    this.#pointerMove(event);
  }

  #pointerMove({ pointerType, pointerId, clientX: x, clientY: y }: PointerEvent): void {
    if (pointerType === "mouse") {
      this.#mouse = { x, y };
      if (this.#parkedAt && Math.hypot(x - this.#parkedAt.x, y - this.#parkedAt.y) > WAKE_PX) this.#parkedAt = null;
      return;
    }
    const finger = this.#steeringFinger(pointerId);
    if (!finger) return;
    if (!this.#pivots()) return this.#aimAt({ x, y });
    if (Math.hypot(x - finger.from.x, y - finger.from.y) < SWIPE_PX) return;
    this.#turn(x - finger.from.x, y - finger.from.y);
    [finger.from, finger.mayTap] = [{ x, y }, false];
  }

  #pointerUp({ type, pointerType, pointerId }: PointerEvent): void {
    if (pointerType === "mouse") this.#isButtonDown = false;
    const finger = this.#steeringFinger(pointerId);
    // Under pivot steering, a tap turns toward it.
    if (finger?.mayTap && type === "pointerup" && this.#pivots()) this.#aimAt(finger.from);
    this.#fingers.delete(pointerId);
  }

  #steeringFinger(pointerId: number): Finger | undefined {
    return this.#fingers.keys().next().value === pointerId ? this.#fingers.get(pointerId) : undefined;
  }
}
