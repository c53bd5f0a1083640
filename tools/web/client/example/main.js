// A whole game. Copy this folder's files into a project that has krait-client, and serve that.
import { connect } from "krait-client";

const canvas = document.querySelector("canvas");
const pen = canvas.getContext("2d");
const status = document.querySelector("p");
const room = new URLSearchParams(location.search).get("room") ?? "http://127.0.0.1:8080";
const client = await connect(room, { name: "Ada" });

canvas.onpointermove = ({ offsetX, offsetY, buttons }) =>
  client.steer(Math.atan2(offsetY - canvas.height / 2, offsetX - canvas.width / 2), buttons > 0);

function disc(points, index, radius, colour) {
  pen.fillStyle = colour;
  pen.beginPath();
  pen.arc(points[2 * index], points[2 * index + 1], radius, 0, 2 * Math.PI);
  pen.fill();
}

requestAnimationFrame(function frame() {
  for (const event of client.events()) {
    if (event.type === "spawned") status.textContent = `Playing over ${client.transport}`;
    if (event.type === "died") client.respawn();
    if (event.type === "disconnected") return (status.textContent = event.text);
  }
  const { snakes, pellets, camera, viewWidth } = client.scene();
  const scale = canvas.width / viewWidth;
  pen.resetTransform();
  pen.fillStyle = "#101626";
  pen.fillRect(0, 0, canvas.width, canvas.height);
  pen.setTransform(scale, 0, 0, scale, canvas.width / 2 - camera.x * scale, canvas.height / 2 - camera.y * scale);
  for (let index = 0; index < pellets.count; index++) disc(pellets.positions, index, pellets.radii[index], "gold");
  for (const { segments, radius, skin } of snakes) {
    for (let index = segments.length / 2 - 1; index >= 0; index--) {
      disc(segments, index, radius, `hsl(${skin * 47} 80% ${index % 4 < 2 ? 60 : 45}%)`);
    }
  }
  requestAnimationFrame(frame);
});
