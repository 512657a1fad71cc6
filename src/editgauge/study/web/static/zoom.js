// Zooming several pictures as one. Places are shares of the frame, so panes may differ in size.

const MOST = 12;
const clamp = (value, low, high) => Math.min(Math.max(value, low), high);

export class Zoom {
  #panes = [];
  #scale = 1;
  #x = 0;
  #y = 0;

  /** Let a pane, which holds one image, steer the view and follow it. */
  attach(pane) {
    this.#panes.push(pane);
    const pointers = new Map();
    const place = ({ clientX, clientY }) => {
      const { left, top, width, height } = pane.getBoundingClientRect();
      return [(clientX - left) / width, (clientY - top) / height];
    };
    const distance = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1;

    pane.onwheel = (event) => {
      event.preventDefault();
      this.by(Math.exp(-clamp(event.deltaY, -100, 100) / 300), ...place(event));
    };
    pane.ondblclick = (event) => this.by(this.#scale > 1 ? 0 : 3, ...place(event));
    pane.onpointerdown = (event) => {
      pane.setPointerCapture(event.pointerId);
      pointers.set(event.pointerId, event);
    };
    pane.onpointerup = pane.onpointercancel = (event) => pointers.delete(event.pointerId);
    pane.onpointermove = (event) => {
      const before = pointers.get(event.pointerId);
      if (!before) return;
      pointers.set(event.pointerId, event);
      const other = [...pointers.values()].find((pointer) => pointer !== event);
      if (other) {
        this.by(distance(event, other) / distance(before, other), ...place(other));
      } else {
        const [[x, y], [fromX, fromY]] = [place(event), place(before)];
        const top = this.#y;
        this.move(x - fromX, y - fromY);
        // A zoomed pane takes every touch, so at the picture's edge it must scroll the page itself.
        const unused = (y - fromY - (this.#y - top)) * pane.clientHeight;
        if (event.pointerType === "touch" && this.#scale > 1) scrollBy(0, -unused);
      }
    };
  }

  /** Zoom by a factor, keeping one place still. A factor of 0 shows the whole frame. */
  by(factor, x = 0.5, y = 0.5) {
    const scale = clamp(this.#scale * factor, 1, MOST);
    const shift = 1 - scale / this.#scale;
    this.#scale = scale;
    this.move((x - this.#x) * shift, (y - this.#y) * shift);
  }

  move(right, down) {
    this.#x = clamp(this.#x + right, 1 - this.#scale, 0);
    this.#y = clamp(this.#y + down, 1 - this.#scale, 0);
    const transform = `translate(${100 * this.#x}%, ${100 * this.#y}%) scale(${this.#scale})`;
    for (const pane of this.#panes) {
      pane.firstChild.style.transform = transform;
      pane.classList.toggle("zoomed", this.#scale > 1);
    }
  }
}
