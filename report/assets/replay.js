// The replay: a scene, and the controls that move it through time.

/** Real time if the run then takes 2 to 60 s to watch, else the nearest speed at which it does. */
function replaySpeeds(duration) {
  const decades = Math.max(0, Math.ceil(Math.log10(duration / 60))) + Math.min(0, Math.floor(Math.log10(duration / 2)));
  const usual = 10 ** decades;
  return { usual, all: [0.1, 0.25, 0.5, 1, 2, 5, 10].map((factor) => factor * usual) };
}

function replaySection(timeline, variables) {
  const byName = new Map(variables.filter(({ kind }) => kind !== "text").map((series) => [series.name, series]));
  const bodies = DATA.run.bodies
    .map(({ name, x, y, z }) => ({ name, x: byName.get(x), y: byName.get(y), z: byName.get(z) }))
    .filter(({ x, y, z }) => x || y || z);
  if (!bodies.length || !DATA.rows) return null;

  const [start, end] = timeline.span;
  const inSpace = bodies.some(({ x, y }) => x || y);
  const scene = inSpace ? new SpaceScene(bodies, DATA.height_map, timeline.span) : new LaneScene(bodies);
  const ground = html("canvas", { role: "img", "aria-label": "The bodies' positions" });
  const moving = html("canvas");
  const area = html("div", { class: inSpace ? "area scene turnable" : "area scene" }, ground, moving);
  const clock = html("output", { class: "clock" });
  const play = button("Play", () => setPlaying(frame === null), { class: "primary" });
  const slider = html("input", {
    type: "range", min: 0, max: 1, step: 0.001, value: 0, "aria-label": "Time",
    oninput: () => seek(start + slider.value * (end - start)),
  });
  const speeds = replaySpeeds(end - start);
  const speed = html("select", { "aria-label": "Speed" }, speeds.all.map((value) =>
    html("option", { value, selected: value === speeds.usual }, `${formatNumber(value)}×`)));
  const decimals = clamp(3 - Math.floor(Math.log10(end - start)), 0, 15);
  let time = start;
  let frame = null;

  function drawFrame() {
    scene.drawBodies(freshContext(moving), time);
    slider.value = (time - start) / (end - start);
    clock.textContent = `${time.toFixed(decimals)} s`;
  }
  function drawAll() {
    bodies.forEach((body, index) => (body.ink = resolveColor(paletteColor(index))));
    scene.drawGround(freshContext(ground), area.clientWidth, area.clientHeight);
    drawFrame();
  }
  function seek(to) {
    time = clamp(to, start, end);
    drawFrame();
    timeline.point(time);
  }
  function setPlaying(playing) {
    cancelAnimationFrame(frame);
    frame = null;
    play.textContent = playing ? "Pause" : "Play";
    if (!playing) return;
    if (time >= end) time = start;
    let before;
    frame = requestAnimationFrame(function advance(now) {
      seek(time + ((now - (before ?? now)) / 1000) * speed.value);
      before = now;
      if (time < end) frame = requestAnimationFrame(advance);
      else setPlaying(false);
    });
  }

  if (inSpace) {
    moving.addEventListener("pointerdown", (event) => moving.setPointerCapture(event.pointerId));
    moving.addEventListener("pointermove", (event) => {
      if (!moving.hasPointerCapture(event.pointerId)) return;
      scene.turn(event.movementX, event.movementY);
      drawAll();
    });
  }
  keepDrawn(area, drawAll);
  const controls = html("div", { class: "controls" }, play, slider, clock, speed);
  return section("replay", "Replay", html("div", { class: "card" }, area, controls));
}
