const thisModule = import.meta.url;

/** The folder that holds the playground's `index.html`. This module is one level below it, built or not. */
export const base = new URL("..", thisModule);
