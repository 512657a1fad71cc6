// Sizing pictures. CSS cannot choose between a row and a column by the pictures' own shapes.

const CAPTION = 22;

/** Lay out a box's figures in a row or a column, whichever shows them larger. */
export function fit(box) {
  const images = [...box.querySelectorAll("img")];
  if (!images.length) return;
  const ratios = images.map((image) => image.naturalWidth / image.naturalHeight);
  const sum = (values) => values.reduce((a, b) => a + b);
  const gaps = parseFloat(getComputedStyle(box).gap) * (images.length - 1);
  const { clientWidth: width, clientHeight: height } = box;

  const inRow = Math.min(height - CAPTION, (width - gaps) / sum(ratios));
  // In a column, height is scarce, and a caption of one letter fits beside its picture.
  const lettered = box.querySelector("figcaption").textContent.length === 1;
  const [above, beside] = lettered ? [0, CAPTION] : [CAPTION, 0];
  const inColumn = Math.min(
    (height - gaps) / images.length - above,
    (width - beside) / Math.max(...ratios),
  );
  const each = Math.max(inRow, inColumn, 0);
  box.style.flexDirection = inColumn > inRow ? "column" : "row";
  box.classList.toggle("captions-beside", lettered && inColumn > inRow);
  images.forEach((image, i) => {
    image.parentNode.style.height = `${Math.floor(each)}px`;
    image.parentNode.style.width = `${Math.floor(each * ratios[i])}px`;
  });
}

export function keepFitted(box) {
  new ResizeObserver(() => fit(box)).observe(box);
}
