"""Does `quality` reject faulty material edits, and spare right ones that drifted?"""
