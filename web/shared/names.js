// Shortens function names. In C++ and Rust the telling part is at the end, after long template arguments.

// Names are shortened for each painting, so a huge one is simply cut.
const MAX_NAME_TO_SHORTEN = 10000;

/**
 * "std::map<int, int>::find" becomes "std::map<…>::find". A name whose brackets do not pair up stays as it is.
 * @param {string} name
 */
function withoutTemplateArguments(name) {
  let short = "";
  let depth = 0;
  for (const part of name.split(/(operator(?:<=>|<<=?|>>=?|->|[<>]=?)|->|[<>])/)) {
    // Rust's "<Type as Trait>::method" starts with a bracket that holds no arguments.
    if (part === "<" && (depth > 0 || short !== "")) short += depth++ ? "" : "<…>";
    else if (part === ">" && depth > 0) depth--;
    else if (depth === 0) short += part;
  }
  return depth === 0 ? short : name;
}

/**
 * Fit to show, in at most about `room` letters. Template arguments go first, then namespaces, then the end.
 * @param {string} name
 * @param {number} room
 */
function shortName(name, room) {
  if (name.length <= room) return textOf(name, room);
  if (name.length > MAX_NAME_TO_SHORTEN) return textOf(name, room - 1);
  let short = withoutTemplateArguments(name);
  for (let scope; short.length > room && (scope = /^[\w<…>]+::(?=.)/.exec(short)); ) short = short.slice(scope[0].length);
  return textOf(short, short.length > room ? room - 1 : room);
}
