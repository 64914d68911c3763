"use strict";
// Names the node nearest to the pointer, and rings it in every picture.
const REACH_IN_PIXELS = 16;
const names = JSON.parse(document.getElementById("names").textContent);
const tip = document.getElementById("tip");

const pictures = Array.from(document.querySelectorAll(".picture"), (svg) => {
  // The picture in the page's heading is a live copy of another.
  const drawing = svg.querySelector(".drawing") ?? document.getElementById("drawing-1");
  const places = [];
  for (const dot of drawing.querySelectorAll("[data-node]")) {
    places[dot.dataset.node] = { x: dot.cx.baseVal.value, y: dot.cy.baseVal.value };
  }
  return { svg, places, ring: drawing.querySelector(".pointed") };
});

function nearest({ svg, places }, event) {
  const toPicture = svg.getScreenCTM().inverse();
  const pointer = new DOMPoint(event.clientX, event.clientY).matrixTransform(toPicture);
  let found = null;
  let least = REACH_IN_PIXELS * toPicture.a;
  places.forEach(({ x, y }, node) => {
    const distance = Math.hypot(x - pointer.x, y - pointer.y);
    if (distance < least) [found, least] = [node, distance];
  });
  return found;
}

function show(node, event) {
  tip.hidden = node === null;
  for (const { places, ring } of pictures) {
    ring.setAttribute("visibility", tip.hidden ? "hidden" : "visible");
    if (tip.hidden) continue;
    ring.setAttribute("cx", places[node].x);
    ring.setAttribute("cy", places[node].y);
  }
  if (tip.hidden) return;
  tip.textContent = names[node];
  const room = document.documentElement.clientWidth - tip.offsetWidth - 8;
  tip.style.left = `${Math.max(8, Math.min(event.clientX + 12, room))}px`;
  tip.style.top = `${Math.max(8, event.clientY - tip.offsetHeight - 12)}px`;
}

for (const picture of pictures) {
  const point = (event) => show(nearest(picture, event), event);
  picture.svg.addEventListener("pointermove", point);
  picture.svg.addEventListener("pointerdown", point);
  // A finger leaves as soon as it has tapped, and the name should stay.
  picture.svg.addEventListener("pointerleave", (event) => {
    if (event.pointerType !== "touch") show(null);
  });
}
addEventListener("scroll", () => show(null));
