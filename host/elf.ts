// Linux maps a library without checking its length, so loading one that is cut short ends the process.

import { closeSync, fstatSync, openSync, readSync } from 'node:fs'

/** Offsets in the header of a 64-bit ELF file. */
const HEADER = { size: 64, sectionTable: 0x28, sectionSize: 0x3a, sections: 0x3c }

/** Whether an ELF file ends before its section table, which comes last, does. */
export function isCutShort(path: string): boolean {
  const header = Buffer.alloc(HEADER.size)
  const file = openSync(path, 'r')
  try {
    readSync(file, header)
    const table = header.readUInt16LE(HEADER.sectionSize) * header.readUInt16LE(HEADER.sections)
    const end = Number(header.readBigUInt64LE(HEADER.sectionTable)) + table
    return header.toString('latin1', 0, 4) === '\x7fELF' && fstatSync(file).size < end
  } finally {
    closeSync(file)
  }
}
