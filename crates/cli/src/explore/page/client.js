// Talks to the server.

const PAGE = crypto.getRandomValues(new Uint32Array(1))[0];

/**
 * @template T
 * @param {string} path
 * @param {BodyInit} body
 * @returns {Promise<Outcome<T>>}
 */
async function post(path, body) {
  try {
    const response = await fetch(path, { method: "POST", body });
    return response.ok ? await response.json() : { fault: { message: await response.text() } };
  } catch {
    return { fault: { message: "the server has stopped; run `downslope explore` again" } };
  }
}

/**
 * @param {Scene} scene
 * @param {Room} screen
 * @param {number} [number] The server drops this page's work of any lower number.
 * @returns {Promise<Outcome>}
 */
export function ask(scene, screen, number) {
  const turn = number === undefined ? null : { page: PAGE, number };
  return post("scene", JSON.stringify({ turn, scene, screen }));
}

/**
 * The text of a file that the scene's fit can give.
 * @param {string} name
 * @param {Scene} scene
 * @returns {Promise<Outcome<string>>}
 */
export function download(name, scene) {
  return post(`download?${new URLSearchParams({ name })}`, JSON.stringify({ scene }));
}

/**
 * @param {string} name
 * @param {Blob} table
 * @returns {Promise<Outcome<string[]>>}
 */
export function upload(name, table) {
  return post(`table?${new URLSearchParams({ name })}`, table);
}
