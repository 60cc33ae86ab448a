// A frame that fits a drawing, magnifies it, and is dragged to pan.

const FRAME_MARGIN = 12;
const MAX_FITTED_SCALE = 1.1;

class ZoomFrame {
  constructor(frame) {
    this.frame = frame;
    frame.onpointermove = (event) => this.drag(event);
    new ResizeObserver(() => this.resize()).observe(frame, { box: "border-box" });
  }

  /** The scale at which a drawing of this size fits. */
  fittedScale({ width, height }) {
    const room = (side) => Math.max(side - 2 * FRAME_MARGIN, 1);
    return Math.min(room(this.frame.offsetWidth) / width, room(this.frame.offsetHeight) / height, MAX_FITTED_SCALE);
  }

  /** `zoom` is relative to the size that fits. `centre` is the part of the drawing to keep in view. */
  show(drawing, zoom, centre) {
    Object.assign(this, { drawing, zoom });
    if (drawing.parentNode !== this.frame) this.frame.replaceChildren(drawing);
    this.resize();
    const [part, whole] = [centre, this.frame].map((it) => it.getBoundingClientRect());
    this.frame.scrollBy((part.left + part.right - whole.left - whole.right) / 2, (part.top + part.bottom - whole.top - whole.bottom) / 2);
  }

  resize() {
    if (!this.drawing) return;
    const size = this.drawing.viewBox.baseVal;
    const scale = this.fittedScale(size) * this.zoom;
    fill(this.drawing, { width: size.width * scale, height: size.height * scale }, []);
  }

  /** Once the frame has captured the pointer, letting go is no click on the drawing. */
  drag({ pointerType, pointerId, buttons, movementX, movementY }) {
    if (pointerType !== "mouse" || buttons !== 1) return;
    const { scrollLeft, scrollTop } = this.frame;
    this.frame.scrollBy(-movementX, -movementY);
    if (this.frame.scrollLeft !== scrollLeft || this.frame.scrollTop !== scrollTop) this.frame.setPointerCapture(pointerId);
  }
}
