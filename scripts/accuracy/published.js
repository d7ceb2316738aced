export const publishedTable = () => "";
