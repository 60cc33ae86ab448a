// Goes through some rows of a listing, one at a time: "2 of 39".

class Stepper {
  stops = [];

  constructor(listing) {
    this.listing = listing;
    this.count = element("span", { role: "status" });
    this.arrows = [signButton("‹", "Previous", () => this.step(-1)), signButton("›", "Next", () => this.step(1))];
    this.element = element("div", { class: "stepper end", hidden: "" }, this.count, this.arrows);
  }

  /** `stops` are rows' positions, or null for no stepper. It goes to `first`, unless it is at one of them already. */
  follow(stops, first, textIfNone) {
    Object.assign(this, { stops: stops ?? [], textIfNone });
    this.element.hidden = !stops;
    if (this.stops.includes(this.listing.current)) this.showCount();
    else this.goTo(first ?? null);
  }

  step(direction) {
    const at = this.stops.indexOf(this.listing.current);
    this.goTo(this.stops.at((at < 0 && direction < 0 ? -1 : at + direction) % this.stops.length));
  }

  goTo(index) {
    this.listing.makeCurrent(index);
    this.listing.reveal(index);
    this.showCount();
  }

  showCount() {
    const [at, total] = [this.stops.indexOf(this.listing.current), this.stops.length];
    if (at >= 0) this.count.textContent = `${grouped(at + 1)} of ${grouped(total)}`;
    else this.count.textContent = total ? `${grouped(total)} folded` : this.textIfNone;
    for (const arrow of this.arrows) arrow.disabled = !total;
  }
}

/**
 * Which of a source line's rows to show first. Constants gather at a function's top, far from the code that uses them, and
 * ptxas puts the entries in an order of its own.
 */
function firstStop(rows, lit) {
  const entry = entriesWith(state.line)[0]?.name;
  const code = lit.filter((index) => !isConstant(rows[index]));
  return code.find((index) => rows[index].function === entry) ?? code[0] ?? lit[0];
}
